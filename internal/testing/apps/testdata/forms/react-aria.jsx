import * as Aria from "react-aria-components";
import { createRoot } from "react-dom/client";
import { colours, options, send } from "./data.js";

const list = (
  <Aria.Popover style={{ background: "white" }}>
    <Aria.ListBox>
      {options(colours).map(({ label, value, disabled }) => (
        <Aria.ListBoxItem key={value} id={value} isDisabled={disabled}>
          {label}
        </Aria.ListBoxItem>
      ))}
    </Aria.ListBox>
  </Aria.Popover>
);
const segments = <Aria.DateInput>{(segment) => <Aria.DateSegment segment={segment} />}</Aria.DateInput>;

function Field({ as: Kind, name, children }) {
  return (
    <Kind name={name}>
      <Aria.Label>{name}</Aria.Label>
      {children}
    </Kind>
  );
}

createRoot(document.getElementById("root")).render(
  <form onSubmit={send}>
    <Field as={Aria.Select} name="Colour">
      <Aria.Button>
        <Aria.SelectValue />
      </Aria.Button>
      {list}
    </Field>
    <Field as={Aria.ComboBox} name="Shade">
      <Aria.Input />
      <Aria.Button>▾</Aria.Button>
      {list}
    </Field>
    <Field as={Aria.DateField} name="Due">
      {segments}
    </Field>
    <Field as={Aria.TimeField} name="Hour">
      {segments}
    </Field>
    <Field as={Aria.NumberField} name="Count">
      <Aria.Input />
    </Field>
    <Field as={Aria.Slider} name="Volume">
      <Aria.SliderTrack style={{ height: 20 }}>
        <Aria.SliderThumb name="Volume" style={{ width: 20, height: 20, top: 10, background: "navy" }} />
      </Aria.SliderTrack>
    </Field>
    <Aria.Switch name="Dark">Dark</Aria.Switch>
    <Field as={Aria.RadioGroup} name="Size">
      <Aria.Radio value="small">Small</Aria.Radio>
      <Aria.Radio value="large">Large</Aria.Radio>
    </Field>
    <button type="submit">Send</button>
  </form>,
);
