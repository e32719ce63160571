import { AutoComplete, Button, Cascader, Checkbox, DatePicker, Form, Input, InputNumber, Radio, Select, Slider, Switch, TimePicker, TreeSelect } from "antd";
import { useState } from "react";
import { createRoot } from "react-dom/client";
import { colours, findCities, options, rooms, submit } from "./data.js";

function City(props) {
  const [found, setFound] = useState([]);
  const onSearch = async (query) => setFound(options(await findCities(query)));
  return <Select {...props} showSearch={{ filterOption: false, onSearch }} options={found} />;
}

const regions = [{ label: "Europe", value: "eu", children: options(["Norway", "Spain"]) }];
const fields = {
  Name: <Input />,
  Bio: <Input.TextArea />,
  Age: <InputNumber min={0} max={120} />,
  Colour: <Select options={options(colours)} />,
  Room: <Select options={options(rooms)} />,
  Desk: <Select showSearch={{ optionFilterProp: "label" }} options={options(rooms)} />,
  Tags: <Select mode="multiple" options={options(colours)} />,
  City: <City />,
  Street: <AutoComplete options={[{ value: "High Street" }]} />,
  Team: <TreeSelect treeDefaultExpandAll treeData={regions} />,
  Region: <Cascader options={regions} />,
  Due: <DatePicker />,
  Stay: <DatePicker.RangePicker placeholder={["Arrive", "Depart"]} />,
  Hour: <TimePicker format="HH:mm" />,
  Volume: <Slider ariaLabelForHandle="Volume" />,
  Size: <Radio.Group options={options(["Small", "Large"])} />,
  Code: <Input.OTP length={6} />,
};
const finish = (values) =>
  submit({ ...values, Due: values.Due?.format("YYYY-MM-DD"), Stay: values.Stay?.map((day) => day.format("YYYY-MM-DD")), Hour: values.Hour?.format("HH:mm") });

createRoot(document.getElementById("root")).render(
  <Form onFinish={finish} initialValues={{ Name: "old", Colour: "red", Tags: ["red", "green"] }} labelCol={{ span: 4 }} wrapperCol={{ span: 12 }}>
    {Object.entries(fields).map(([name, field]) => (
      <Form.Item key={name} name={name} label={name}>
        {field}
      </Form.Item>
    ))}
    <Form.Item name="Dark" label="Dark">
      <Switch />
    </Form.Item>
    <Form.Item name="Terms" valuePropName="checked">
      <Checkbox>Terms</Checkbox>
    </Form.Item>
    <Button htmlType="submit">Send</Button>
  </Form>,
);
