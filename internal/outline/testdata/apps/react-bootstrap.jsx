import { useState } from "react";
import * as B from "react-bootstrap";
import { createRoot } from "react-dom/client";
import "bootstrap/dist/css/bootstrap.css";
import { click } from "./lib/wait.js";

const three = ["One", "Two", "Three"];

function App() {
  const [open, setOpen] = useState(false);
  return (
    <B.Container>
      <B.Navbar expand="sm">
        <B.Navbar.Brand href="#">Brand</B.Navbar.Brand>
        <B.Navbar.Toggle />
        <B.Navbar.Collapse>
          <B.Nav>
            {three.map((x) => (
              <B.Nav.Link key={x} href={`#${x}`}>
                {x}
              </B.Nav.Link>
            ))}
            <B.NavDropdown title="More" id="more">
              {three.map((x) => (
                <B.NavDropdown.Item key={x}>{x}</B.NavDropdown.Item>
              ))}
            </B.NavDropdown>
          </B.Nav>
        </B.Navbar.Collapse>
      </B.Navbar>
      <B.Breadcrumb>
        {three.map((x) => (
          <B.Breadcrumb.Item key={x} href="#">
            {x}
          </B.Breadcrumb.Item>
        ))}
      </B.Breadcrumb>
      <B.Alert dismissible>
        Saved. <B.Alert.Link href="#">Undo</B.Alert.Link>
      </B.Alert>
      <B.Tabs id="tabs">
        {three.map((x) => (
          <B.Tab key={x} eventKey={x} title={x}>
            <B.Button>In {x}</B.Button>
          </B.Tab>
        ))}
      </B.Tabs>
      <B.Accordion defaultActiveKey="One">
        {three.map((x) => (
          <B.Accordion.Item key={x} eventKey={x}>
            <B.Accordion.Header>{x}</B.Accordion.Header>
            <B.Accordion.Body>
              <a href="#">Under {x}</a>
            </B.Accordion.Body>
          </B.Accordion.Item>
        ))}
      </B.Accordion>
      <B.Form>
        <B.FloatingLabel controlId="mail" label="Email">
          <B.Form.Control type="email" placeholder="name@example.com" />
        </B.FloatingLabel>
        <B.Form.Group controlId="pw">
          <B.Form.Label>Password</B.Form.Label>
          <B.Form.Control type="password" />
        </B.Form.Group>
        <B.Form.Group controlId="cv">
          <B.Form.Label>Résumé</B.Form.Label>
          <B.Form.Control type="file" />
        </B.Form.Group>
        <B.InputGroup>
          <B.InputGroup.Text>@</B.InputGroup.Text>
          <B.Form.Control placeholder="User" />
        </B.InputGroup>
        {["checkbox", "radio", "switch"].map((type) => (
          <B.Form.Check key={type} id={type} type={type} label={`A ${type}`} />
        ))}
        <B.Form.Select aria-label="Count">
          {three.map((x) => (
            <option key={x}>{x}</option>
          ))}
        </B.Form.Select>
        <B.Form.Range />
        <B.ToggleButtonGroup type="radio" name="g">
          {three.map((x) => (
            <B.ToggleButton key={x} id={`t${x}`} value={x}>
              {x}
            </B.ToggleButton>
          ))}
        </B.ToggleButtonGroup>
      </B.Form>
      <B.Pagination>
        <B.Pagination.First />
        <B.Pagination.Prev />
        <B.Pagination.Item active>1</B.Pagination.Item>
        <B.Pagination.Item>2</B.Pagination.Item>
        <B.Pagination.Ellipsis />
        <B.Pagination.Next disabled />
      </B.Pagination>
      <B.Carousel interval={null}>
        {three.map((x) => (
          <B.Carousel.Item key={x}>
            <a href="#">Slide {x}</a>
          </B.Carousel.Item>
        ))}
      </B.Carousel>
      <B.ListGroup>
        {three.map((x) => (
          <B.ListGroup.Item key={x} action>
            {x} <B.Badge>9</B.Badge>
          </B.ListGroup.Item>
        ))}
      </B.ListGroup>
      <B.SplitButton title="Split" id="split" />
      <B.Button id="open" onClick={() => setOpen(true)}>
        Open
      </B.Button>
      <B.Modal show={open} animation={false}>
        <B.Modal.Header closeButton>Sure?</B.Modal.Header>
        <B.Modal.Footer>
          <B.Button>Yes</B.Button>
        </B.Modal.Footer>
      </B.Modal>
    </B.Container>
  );
}

createRoot(document.getElementById("root")).render(<App />);
window.stages = [
  async () => {
    await click("#open", ".modal-footer")();
    await click("#more", ".dropdown-item")();
  },
];
