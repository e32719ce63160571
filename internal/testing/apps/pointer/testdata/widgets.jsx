// Widgets of other people's libraries, each of which notes in `did` what its own handlers were told.
import { Chip, MenuItem, Select as MuiSelect } from "@mui/material";
import { Button, Form, Input, Modal, Select, Table, Upload } from "antd";
import { DropdownMenu } from "radix-ui";
import { useState } from "react";
import { createRoot } from "react-dom/client";

window.did = [];
const note = (what) => window.did.push(what);

const upload = (label) => ({
  beforeUpload(file) {
    note(`${label} ${file.webkitRelativePath || file.name}`);
    return false;
  },
});

function Remove() {
  const remove = (event) => {
    event.stopPropagation();
    note("delete");
  };
  return (
    <Button block onClick={remove}>
      Delete
    </Button>
  );
}

function Widgets() {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Table
        pagination={false}
        tableLayout="fixed"
        dataSource={[{ key: 1, title: "Draft", day: "Monday" }]}
        columns={[{ dataIndex: "title" }, { render: () => <Remove /> }, { dataIndex: "day" }]}
        onRow={() => ({ id: "row", onClick: (event) => note(event.shiftKey ? "row with shift" : "row") })}
      />
      <Chip id="chip" label="T" onClick={() => note("chip")} onDelete={() => note("chip deleted")} />
      <MuiSelect id="mui" value="" onChange={(event) => note(event.target.value)}>
        <MenuItem value="ten">Ten</MenuItem>
      </MuiSelect>
      <DropdownMenu.Root>
        <DropdownMenu.Trigger>Actions</DropdownMenu.Trigger>
        <DropdownMenu.Portal>
          <DropdownMenu.Content>
            <DropdownMenu.Item onSelect={() => note("archive")}>Archive</DropdownMenu.Item>
          </DropdownMenu.Content>
        </DropdownMenu.Portal>
      </DropdownMenu.Root>
      <Select aria-label="Colour" style={{ width: 200 }} options={[{ value: "Blue" }]} onChange={note} />
      <Form validateTrigger="onBlur">
        <Form.Item name="mail" label="Mail" rules={[{ type: "email" }, { min: 20 }, { pattern: /z/ }]}>
          <Input />
        </Form.Item>
        <Button onClick={() => setOpen(true)}>Next</Button>
      </Form>
      <Modal open={open} onOk={() => setOpen(false)} afterClose={() => note("closed")} />
      <Upload {...upload("button")}>
        <Button>Attach</Button>
      </Upload>
      <Upload directory {...upload("folder")}>
        <Button>Add a folder</Button>
      </Upload>
      <Upload.Dragger openFileDialogOnClick={false} {...upload("dropped")}>
        <p id="zone">Drop here</p>
      </Upload.Dragger>
    </>
  );
}

createRoot(document.getElementById("root")).render(<Widgets />);
