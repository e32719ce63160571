import "@shoelace-style/shoelace/dist/themes/light.css";
import "@shoelace-style/shoelace/dist/components/input/input.js";
import "@shoelace-style/shoelace/dist/components/option/option.js";
import "@shoelace-style/shoelace/dist/components/radio/radio.js";
import "@shoelace-style/shoelace/dist/components/radio-group/radio-group.js";
import "@shoelace-style/shoelace/dist/components/range/range.js";
import "@shoelace-style/shoelace/dist/components/select/select.js";
import "@shoelace-style/shoelace/dist/components/switch/switch.js";
import { colours, options, send } from "./data.js";

const items = options(colours).map(({ label, value, disabled }) => `<sl-option value="${value}" ${disabled ? "disabled" : ""}>${label}</sl-option>`);
document.getElementById("root").innerHTML = `<form>
  <sl-input name="Name" label="Name"></sl-input>
  <sl-select name="Colour" label="Colour">${items.join("")}</sl-select>
  <sl-select name="Tags" label="Tags" multiple value="red green">${items.join("")}</sl-select>
  <sl-switch name="Dark">Dark</sl-switch>
  <sl-range name="Volume" label="Volume"></sl-range>
  <sl-radio-group name="Size" label="Size"><sl-radio value="small">Small</sl-radio><sl-radio value="large">Large</sl-radio></sl-radio-group>
  <button>Send</button>
</form>`;
document.forms[0].onsubmit = send;
