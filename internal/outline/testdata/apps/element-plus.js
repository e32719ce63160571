import ElementPlus from "element-plus";
import { createApp } from "vue/dist/vue.esm-bundler.js";
import "element-plus/dist/index.css";
import { click } from "./lib/wait.js";

const three = ["One", "Two", "Three"];

createApp({
  data: () => ({
    three,
    text: "Ada",
    count: 2,
    pick: "One",
    picks: ["Two"],
    on: true,
    day: null,
    open: false,
    rows: three.map((label, key) => ({ label, key })),
    tree: [{ label: "Top", children: three.map((label) => ({ label })) }],
  }),
  template: `
    <el-menu mode="horizontal" :ellipsis="false"><el-menu-item v-for="x in three" :index="x">{{ x }}</el-menu-item>
      <el-sub-menu index="more"><template #title>More</template><el-menu-item index="deep">Deep</el-menu-item></el-sub-menu></el-menu>
    <el-breadcrumb><el-breadcrumb-item v-for="x in three">{{ x }}</el-breadcrumb-item></el-breadcrumb>
    <el-alert title="Saved" /><el-tag closable>Tag</el-tag><el-link href="#">Help</el-link>
    <el-form label-width="100px">
      <el-form-item label="Name" required><el-input v-model="text" clearable /></el-form-item>
      <el-form-item label="Password"><el-input v-model="text" type="password" show-password /></el-form-item>
      <el-form-item label="Count"><el-input-number v-model="count" /></el-form-item>
      <el-form-item label="Zone"><el-select v-model="pick"><el-option v-for="x in three" :value="x" /></el-select></el-form-item>
      <el-form-item label="Day"><el-date-picker v-model="day" placeholder="Pick a day" /></el-form-item>
      <el-form-item label="Express"><el-switch v-model="on" /></el-form-item>
      <el-form-item label="Kinds"><el-checkbox-group v-model="picks"><el-checkbox v-for="x in three" :value="x">{{ x }}</el-checkbox></el-checkbox-group></el-form-item>
      <el-form-item label="Size"><el-radio-group v-model="pick"><el-radio-button v-for="x in three" :value="x">{{ x }}</el-radio-button></el-radio-group></el-form-item>
      <el-form-item label="Level"><el-slider v-model="count" /></el-form-item>
      <el-form-item label="Stars"><el-rate v-model="count" /></el-form-item>
      <el-form-item label="Ink"><el-color-picker /></el-form-item>
      <el-form-item label="File"><el-upload :auto-upload="false"><el-button>Upload</el-button></el-upload></el-form-item>
    </el-form>
    <el-tabs v-model="pick" closable><el-tab-pane v-for="x in three" :label="x" :name="x"><el-button>In {{ x }}</el-button></el-tab-pane></el-tabs>
    <el-collapse v-model="picks"><el-collapse-item v-for="x in three" :title="x" :name="x"><a href="#">Under {{ x }}</a></el-collapse-item></el-collapse>
    <el-table :data="rows"><el-table-column type="selection" /><el-table-column prop="label" label="Label" sortable /></el-table>
    <el-pagination :total="200" layout="sizes, prev, pager, next, jumper" />
    <el-tree :data="tree" show-checkbox default-expand-all /><el-transfer :data="rows" filterable />
    <el-button id="open" @click="open = true">Open</el-button>
    <el-dialog v-model="open" title="Sure?"><el-button>Yes</el-button></el-dialog>`,
})
  .use(ElementPlus)
  .mount("#root");

window.stages = [click(".el-select__wrapper", ".el-select-dropdown__item"), click("#open", ".el-dialog")];
