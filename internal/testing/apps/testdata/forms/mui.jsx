import {
  Autocomplete,
  Button,
  Checkbox,
  FormControlLabel,
  FormLabel,
  MenuItem,
  Radio,
  RadioGroup,
  Rating,
  Slider,
  Stack,
  Switch,
  TextField,
} from "@mui/material";
import { DatePicker, LocalizationProvider, TimePicker } from "@mui/x-date-pickers";
import { AdapterDayjs } from "@mui/x-date-pickers/AdapterDayjs";
import { useState } from "react";
import { createRoot } from "react-dom/client";
import { colours, findCities, options, rooms, submit } from "./data.js";

const items = options(colours).map(({ label, value, disabled }) => (
  <MenuItem key={value} value={value} disabled={disabled}>
    {label}
  </MenuItem>
));
const start = { Name: "old", Age: "", Colour: "red", Shades: ["red"], Room: null, Tags: ["Red", "Green"], City: null, Street: "", Due: null, Hour: null };

function App() {
  const [values, setValues] = useState({ ...start, Volume: 10, Size: "small", Stars: 1, Dark: false, Terms: false });
  const [cities, setCities] = useState([]);
  const set = (name, value) => setValues((old) => ({ ...old, [name]: value }));
  const byEvent = (name) => ({ label: name, value: values[name], onChange: (event) => set(name, event.target.value) });
  const byValue = (name) => ({ value: values[name], onChange: (_, value) => set(name, value) });
  const box = (label) => ({ renderInput: (params) => <TextField {...params} label={label} /> });
  const picker = (name) => ({ label: name, value: values[name], onChange: (value) => set(name, value) });
  const search = async (_, query, reason) => reason === "input" && setCities(await findCities(query));
  return (
    <Stack spacing={2} sx={{ width: 500 }}>
      <TextField {...byEvent("Name")} />
      <TextField {...byEvent("Age")} type="number" />
      <TextField {...byEvent("Colour")} select>
        {items}
      </TextField>
      <TextField {...byEvent("Shades")} select slotProps={{ select: { multiple: true } }}>
        {items}
      </TextField>
      <Autocomplete {...byValue("Room")} {...box("Room")} options={rooms} />
      <Autocomplete {...byValue("Tags")} {...box("Tags")} options={colours} multiple />
      <Autocomplete {...byValue("City")} {...box("City")} options={cities} filterOptions={(all) => all} onInputChange={search} />
      <Autocomplete {...box("Street")} options={["High Street"]} freeSolo onInputChange={(_, text) => set("Street", text)} />
      <DatePicker {...picker("Due")} />
      <TimePicker {...picker("Hour")} />
      <Slider {...byValue("Volume")} aria-label="Volume" />
      <FormLabel id="size">Size</FormLabel>
      <RadioGroup {...byValue("Size")} aria-labelledby="size">
        <FormControlLabel value="small" control={<Radio />} label="Small" />
        <FormControlLabel value="large" control={<Radio />} label="Large" />
      </RadioGroup>
      <Rating {...byValue("Stars")} />
      <FormControlLabel control={<Switch checked={values.Dark} onChange={(_, on) => set("Dark", on)} />} label="Dark" />
      <FormControlLabel control={<Checkbox checked={values.Terms} onChange={(_, on) => set("Terms", on)} />} label="Terms" />
      <Button onClick={() => submit({ ...values, Due: values.Due?.format("YYYY-MM-DD"), Hour: values.Hour?.format("HH:mm") })}>Send</Button>
    </Stack>
  );
}

createRoot(document.getElementById("root")).render(
  <LocalizationProvider dateAdapter={AdapterDayjs}>
    <App />
  </LocalizationProvider>,
);
