import ElementPlus from "element-plus";
import "element-plus/dist/index.css";
import { createApp, reactive, ref } from "vue/dist/vue.esm-bundler.js";
import { colours, findCities, options, rooms, submit } from "./data.js";

const template = `<el-form label-width="100px" style="width: 600px">
  <el-form-item label="Name"><el-input v-model="values.Name" /></el-form-item>
  <el-form-item label="Age"><el-input-number v-model="values.Age" :min="0" :max="120" /></el-form-item>
  <el-form-item label="Colour"><el-select v-model="values.Colour" :options="colours" /></el-form-item>
  <el-form-item label="Room"><el-select-v2 v-model="values.Room" :options="rooms" /></el-form-item>
  <el-form-item label="Desk"><el-select-v2 v-model="values.Desk" :options="rooms" filterable /></el-form-item>
  <el-form-item label="Tags"><el-select v-model="values.Tags" :options="colours" multiple /></el-form-item>
  <el-form-item label="City"><el-select v-model="values.City" :options="cities" filterable remote :remote-method="search" /></el-form-item>
  <el-form-item label="Street"><el-autocomplete v-model="values.Street" :fetch-suggestions="[{ value: 'High Street' }]" /></el-form-item>
  <el-form-item label="Region"><el-cascader v-model="values.Region" :options="regions" /></el-form-item>
  <el-form-item label="Due"><el-date-picker v-model="values.Due" value-format="YYYY-MM-DD" /></el-form-item>
  <el-form-item label="Stay">
    <el-date-picker v-model="values.Stay" type="daterange" value-format="YYYY-MM-DD" start-placeholder="Arrive" end-placeholder="Depart" />
  </el-form-item>
  <el-form-item label="Hour"><el-time-picker v-model="values.Hour" format="HH:mm" value-format="HH:mm" /></el-form-item>
  <el-form-item label="Volume"><el-slider v-model="values.Volume" /></el-form-item>
  <el-form-item label="Stars"><el-rate v-model="values.Stars" /></el-form-item>
  <el-form-item label="Size">
    <el-radio-group v-model="values.Size"><el-radio value="small">Small</el-radio><el-radio value="large">Large</el-radio></el-radio-group>
  </el-form-item>
  <el-form-item label="Dark"><el-switch v-model="values.Dark" /></el-form-item>
  <el-form-item><el-checkbox v-model="values.Terms">Terms</el-checkbox></el-form-item>
  <el-button @click="submit(values)">Send</el-button>
</el-form>`;

function setup() {
  const cities = ref([]);
  const search = async (query) => {
    cities.value = query ? options(await findCities(query)) : [];
  };
  const values = reactive({ Name: "old", Colour: "red", Tags: ["red", "green"], Volume: 10, Dark: false, Terms: false });
  const regions = [{ label: "Europe", value: "eu", children: options(["Norway", "Spain"]) }];
  return { values, cities, search, submit, regions, colours: options(colours), rooms: options(rooms) };
}

createApp({ template, setup }).use(ElementPlus).mount("#root");
