import "@shoelace-style/shoelace/dist/shoelace.js";
import "@shoelace-style/shoelace/dist/themes/light.css";
import { shown } from "./lib/wait.js";

const each = (make) => ["One", "Two", "Three"].map(make).join("");

document.getElementById("root").innerHTML = `
  <sl-breadcrumb>${each((x) => `<sl-breadcrumb-item href="#">${x}</sl-breadcrumb-item>`)}</sl-breadcrumb>
  <sl-alert open closable>Saved</sl-alert><sl-tag removable>Tag</sl-tag><sl-copy-button value="x"></sl-copy-button>
  <sl-button>Inbox <sl-badge>4</sl-badge></sl-button><sl-button href="#">Go</sl-button><sl-button disabled caret>Off</sl-button>
  <sl-input label="Name" value="Ada" clearable required></sl-input><sl-input label="Password" type="password" password-toggle></sl-input>
  <sl-input type="number"><span slot="label">Count</span></sl-input><sl-textarea label="Notes" help-text="Optional"></sl-textarea>
  <sl-select label="Zone" value="One">${each((x) => `<sl-option value="${x}">${x}</sl-option>`)}</sl-select>
  ${each((x) => `<sl-checkbox>${x}</sl-checkbox>`)}<sl-switch checked>Express</sl-switch><sl-range label="Level"></sl-range><sl-rating label="Stars"></sl-rating>
  <sl-radio-group label="Size" value="Two">${each((x) => `<sl-radio value="${x}">${x}</sl-radio>`)}</sl-radio-group>
  <sl-radio-group label="Side">${each((x) => `<sl-radio-button value="${x}">${x}</sl-radio-button>`)}</sl-radio-group>
  <sl-tab-group>${each((x) => `<sl-tab slot="nav" panel="${x}" closable>${x}</sl-tab><sl-tab-panel name="${x}"><a href="#">In ${x}</a></sl-tab-panel>`)}</sl-tab-group>
  <sl-details summary="Open" open><a href="#">Shown</a></sl-details><sl-details summary="Shut"><a href="#">Folded</a></sl-details>
  <sl-menu>${each((x) => `<sl-menu-item>${x}</sl-menu-item>`)}<sl-menu-item type="checkbox" checked>Wrap</sl-menu-item></sl-menu>
  <sl-tree><sl-tree-item expanded>Top${each((x) => `<sl-tree-item>${x}</sl-tree-item>`)}</sl-tree-item></sl-tree>
  <sl-color-picker inline opacity label="Ink"></sl-color-picker>
  <sl-dialog label="Sure?"><sl-button slot="footer">Yes</sl-button></sl-dialog>`;

window.stages = [
  async () => {
    (await shown("sl-tab-group")).scrollIntoView(); // It picks a tab only once it is in view.
    await shown("sl-tab-panel[active]");
    await document.querySelector("sl-select").show();
    await shown("sl-option");
  },
];
