import { Checkbox, unstable_OneTimePasswordField as Code, RadioGroup, Select, Slider, Switch, Toggle } from "radix-ui";
import { useState } from "react";
import { createRoot } from "react-dom/client";
import { colours, options, rooms, send } from "./data.js";

const box = { width: 24, height: 24 };

function Choice({ name, labels, start }) {
  return (
    <Select.Root name={name} defaultValue={start}>
      <Select.Trigger aria-label={name}>
        <Select.Value placeholder="Choose" />
      </Select.Trigger>
      <Select.Portal>
        <Select.Content style={{ background: "white" }}>
          <Select.Viewport>
            {options(labels).map(({ label, value, disabled }) => (
              <Select.Item key={value} value={value} disabled={disabled}>
                <Select.ItemText>{label}</Select.ItemText>
              </Select.Item>
            ))}
          </Select.Viewport>
        </Select.Content>
      </Select.Portal>
    </Select.Root>
  );
}

function Range({ name, thumbs, ...rest }) {
  return (
    <Slider.Root name={name} {...rest} style={{ position: "relative", display: "flex", height: 20 }}>
      <Slider.Track style={{ flexGrow: 1, background: "silver" }} />
      {thumbs.map((label) => (
        <Slider.Thumb key={label} aria-label={label} style={{ display: "block", background: "navy", ...box }} />
      ))}
    </Slider.Root>
  );
}

function App() {
  const [Bold, setBold] = useState(false);
  return (
    <form onSubmit={(event) => send(event, { Bold })} style={{ display: "grid", gap: 12, width: 400 }}>
      <input name="Name" aria-label="Name" defaultValue="old" />
      <Choice name="Colour" labels={colours} start="red" />
      <Choice name="Room" labels={rooms.slice(0, 100)} />
      <Range name="Volume" thumbs={["Volume"]} defaultValue={[10]} />
      <Range name="Price" thumbs={["Lowest", "Highest"]} defaultValue={[0, 5000]} max={5000} step={5} />
      <RadioGroup.Root name="Size" aria-label="Size" defaultValue="small">
        <RadioGroup.Item value="small" id="small" style={box} />
        <label htmlFor="small">Small</label>
        <RadioGroup.Item value="large" id="large" style={box} />
        <label htmlFor="large">Large</label>
      </RadioGroup.Root>
      <Switch.Root name="Dark" aria-label="Dark" style={box} />
      <Checkbox.Root name="Terms" aria-label="Terms" style={box} />
      <Toggle.Root onPressedChange={setBold}>Bold</Toggle.Root>
      <Code.Root name="Code" aria-label="Code">
        {[1, 2, 3, 4, 5, 6].map((place) => (
          <Code.Input key={place} style={box} />
        ))}
        <Code.HiddenInput />
      </Code.Root>
      <button type="submit">Send</button>
    </form>
  );
}

createRoot(document.getElementById("root")).render(<App />);
