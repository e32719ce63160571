import { Button, Carousel, Collapse, Form, Input, Layout, Modal, Select, Table, Typography } from "antd";
import { useState } from "react";
import { createRoot } from "react-dom/client";

const rows = Array.from({ length: 30 }, (_, key) => ({ key, item: `Part ${key}`, qty: key }));
const columns = [
  { title: "Item", dataIndex: "item" },
  { title: "Qty", dataIndex: "qty", sorter: (a, b) => a.qty - b.qty, defaultSortOrder: "descend" },
];

function App() {
  const [open, setOpen] = useState(false);
  return (
    <Layout style={{ position: "fixed", inset: 0 }}>
      <Layout.Header style={{ color: "white" }}>Stock</Layout.Header>
      <Layout>
        <Layout.Sider />
        <Layout.Content style={{ overflow: "auto", padding: 16 }}>
          <Typography.Text delete>$40</Typography.Text> <Button onClick={() => setOpen(true)}>Edit</Button>
          <Form>
            <Form.Item label="Nick">
              <Input id="nick" />
            </Form.Item>
            <Select
              id="colour"
              aria-label="Colour"
              placeholder="Pick"
              options={[{ value: "Red" }, { value: "Blue" }]}
              onChange={(value) => Object.assign(window, { value })}
            />
          </Form>
          <Collapse items={[{ key: 1, label: "More", children: "Folded", forceRender: true }]} />
          <Carousel>
            <div>Slide one</div>
            <div>Slide two</div>
          </Carousel>
          <Table dataSource={rows} columns={columns} pagination={false} sticky={true} rowSelection={{ defaultSelectedRowKeys: [1] }} />
          <div style={{ height: 20, background: "#0f0" }} />
        </Layout.Content>
      </Layout>
      <Layout.Footer>Footer</Layout.Footer>
      <Modal title="Edit row" open={open} onCancel={() => setOpen(false)} />
    </Layout>
  );
}

createRoot(document.getElementById("root")).render(<App />);
