import { createRoot } from "react-dom/client";
import Select from "react-select";
import AsyncSelect from "react-select/async";
import CreatableSelect from "react-select/creatable";
import { colours, findCities, options, rooms, send } from "./data.js";

const named = (name) => ({ name, "aria-label": name, isOptionDisabled: (option) => option.disabled });
const loadCities = async (query) => options(await findCities(query));

createRoot(document.getElementById("root")).render(
  <form onSubmit={send} style={{ display: "grid", gap: 12, width: 400 }}>
    <Select {...named("Colour")} options={options(colours)} defaultValue={options(["Red"])} />
    <Select {...named("Shade")} options={options(colours)} isSearchable={false} />
    <Select {...named("Room")} options={options(rooms)} menuPortalTarget={document.body} />
    <Select {...named("Tags")} options={options(colours)} defaultValue={options(["Red", "Green"])} isMulti />
    <Select {...named("Gone")} options={options(colours)} defaultValue={options(["Red"])} isClearable />
    <AsyncSelect {...named("City")} loadOptions={loadCities} />
    <CreatableSelect {...named("Street")} options={options(["High Street"])} />
    <button type="submit">Send</button>
  </form>,
);
