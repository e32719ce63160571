import { DatePicker, Form, Modal, Select } from "antd";
import { createRoot } from "react-dom/client";
import { colours, options } from "./data.js";

const offered = options(colours);
const fields = {
  Clearable: <Select allowClear options={offered} />,
  Required: <Select options={offered} />,
  Tags: <Select mode="multiple" options={offered} />,
  Single: <Select options={offered} />,
  Stay: <DatePicker.RangePicker placeholder={["Arrive", "Depart"]} />,
  Due: <DatePicker />,
  Half: <DatePicker.RangePicker />,
};
window.dismissals = 0;

function App() {
  const [form] = Form.useForm();
  window.values = () => JSON.parse(JSON.stringify({ ...form.getFieldsValue(), Stay: form.getFieldValue("Stay")?.map((day) => day.format("D.M.")) }));
  return (
    <Modal open getContainer={false} onCancel={() => window.dismissals++}>
      <Form form={form} initialValues={{ Clearable: "red", Required: "red", Tags: ["red", "green"] }}>
        {Object.entries(fields).map(([name, field]) => (
          <Form.Item key={name} name={name} label={name}>
            {field}
          </Form.Item>
        ))}
      </Form>
    </Modal>
  );
}

createRoot(document.getElementById("root")).render(<App />);
