import * as A from "react-aria-components";
import { createRoot } from "react-dom/client";
import { click, shown } from "./lib/wait.js";

const three = ["One", "Two", "Three"];
const options = three.map((x) => (
  <A.ListBoxItem key={x} id={x}>
    {x}
  </A.ListBoxItem>
));
const branch = (x, children) => (
  <A.TreeItem key={x} id={x} textValue={x}>
    <A.TreeItemContent>
      <A.Button slot="chevron">v</A.Button>
      {x}
    </A.TreeItemContent>
    {children}
  </A.TreeItem>
);

createRoot(document.getElementById("root")).render(
  <main>
    <A.Breadcrumbs>
      {three.map((x) => (
        <A.Breadcrumb key={x}>
          <A.Link href="#">{x}</A.Link>
        </A.Breadcrumb>
      ))}
    </A.Breadcrumbs>
    <A.TextField isRequired>
      <A.Label>Name</A.Label>
      <A.Input />
    </A.TextField>
    <A.SearchField defaultValue="cats">
      <A.Label>Search</A.Label>
      <A.Input />
      <A.Button>x</A.Button>
    </A.SearchField>
    <A.NumberField defaultValue={3}>
      <A.Label>Width</A.Label>
      <A.Group>
        <A.Button slot="decrement">-</A.Button>
        <A.Input />
        <A.Button slot="increment">+</A.Button>
      </A.Group>
    </A.NumberField>
    <A.DateField>
      <A.Label>Born</A.Label>
      <A.DateInput>{(segment) => <A.DateSegment segment={segment} />}</A.DateInput>
    </A.DateField>
    <A.CheckboxGroup>
      <A.Label>Extras</A.Label>
      {three.map((x) => (
        <A.Checkbox key={x} value={x}>
          {x}
        </A.Checkbox>
      ))}
    </A.CheckboxGroup>
    <A.RadioGroup>
      <A.Label>Size</A.Label>
      {three.map((x) => (
        <A.Radio key={x} value={x}>
          {x}
        </A.Radio>
      ))}
    </A.RadioGroup>
    <A.Switch>Wi-Fi</A.Switch>
    <A.ToggleButton>Pin</A.ToggleButton>
    <A.Slider defaultValue={30}>
      <A.Label>Opacity</A.Label>
      <A.SliderOutput />
      <A.SliderTrack>
        <A.SliderThumb />
      </A.SliderTrack>
    </A.Slider>
    <A.Select>
      <A.Label>Animal</A.Label>
      <A.Button>
        <A.SelectValue />
      </A.Button>
      <A.Popover>
        <A.ListBox>{options}</A.ListBox>
      </A.Popover>
    </A.Select>
    <A.ComboBox>
      <A.Label>Fruit</A.Label>
      <A.Input />
      <A.Button>v</A.Button>
      <A.Popover>
        <A.ListBox>{options}</A.ListBox>
      </A.Popover>
    </A.ComboBox>
    <A.ListBox aria-label="Numbers" selectionMode="multiple">
      {options}
    </A.ListBox>
    <A.Tabs>
      <A.TabList aria-label="Parts">
        {three.map((x) => (
          <A.Tab key={x} id={x}>
            {x}
          </A.Tab>
        ))}
      </A.TabList>
      {three.map((x) => (
        <A.TabPanel key={x} id={x}>
          Part {x}
        </A.TabPanel>
      ))}
    </A.Tabs>
    <A.TagGroup onRemove={() => {}}>
      <A.Label>Tags</A.Label>
      <A.TagList>
        {three.map((x) => (
          <A.Tag key={x} textValue={x}>
            {x}
            <A.Button slot="remove">x</A.Button>
          </A.Tag>
        ))}
      </A.TagList>
    </A.TagGroup>
    <A.Table aria-label="Files" selectionMode="multiple">
      <A.TableHeader>
        <A.Column>
          <A.Checkbox slot="selection" />
        </A.Column>
        <A.Column isRowHeader>Name</A.Column>
      </A.TableHeader>
      <A.TableBody>
        {three.map((x) => (
          <A.Row key={x}>
            <A.Cell>
              <A.Checkbox slot="selection" />
            </A.Cell>
            <A.Cell>{x}</A.Cell>
          </A.Row>
        ))}
      </A.TableBody>
    </A.Table>
    <A.Tree aria-label="Folders" defaultExpandedKeys={["Top"]}>
      {branch(
        "Top",
        three.map((x) => branch(x)),
      )}
    </A.Tree>
    <A.Disclosure>
      <A.Heading>
        <A.Button slot="trigger">Details</A.Button>
      </A.Heading>
      <A.DisclosurePanel>
        <a href="#">Folded</a>
      </A.DisclosurePanel>
    </A.Disclosure>
    <A.Calendar aria-label="Day">
      <A.Button slot="previous">‹</A.Button>
      <A.Heading />
      <A.Button slot="next">›</A.Button>
      <A.CalendarGrid>{(date) => <A.CalendarCell date={date} />}</A.CalendarGrid>
    </A.Calendar>
    <A.MenuTrigger>
      <A.Button className="open">Edit</A.Button>
      <A.Popover>
        <A.Menu selectionMode="single">
          {three.map((x) => (
            <A.MenuItem key={x}>{x}</A.MenuItem>
          ))}
        </A.Menu>
      </A.Popover>
    </A.MenuTrigger>
  </main>,
);

window.stages = [() => shown("[role=treegrid] button"), click(".open", "[role=menu]")];
