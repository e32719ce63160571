// What the forms offer, and how each hands over its values.
export const colours = ["Blue grey", "Blue", "Green", "Red", "Gold"];
export const rooms = Array.from({ length: 400 }, (_, i) => `Room ${i + 1}`);
export const options = (labels) => labels.map((label) => ({ label, value: label.toLowerCase().replace(" ", "-"), disabled: label === "Gold" }));
export const findCities = (query) => fetch(`/cities?q=${encodeURIComponent(query)}`).then((response) => response.json());
export const submit = (values) => {
  window.submitted = JSON.parse(JSON.stringify(values));
};

export function send(event, more) {
  event.preventDefault();
  const data = new FormData(event.target);
  submit({ ...Object.fromEntries([...data.keys()].map((name) => [name, data.getAll(name).join()])), ...more });
}
