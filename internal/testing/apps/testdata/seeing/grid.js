import { AllCommunityModule, createGrid, ModuleRegistry } from "ag-grid-community";

ModuleRegistry.registerModules([AllCommunityModule]);
const root = document.getElementById("root");
root.style.height = "600px";
window.api = createGrid(root, {
  columnDefs: [
    { field: "item", filter: true },
    { field: "qty", sort: "desc", editable: true },
  ],
  rowData: Array.from({ length: 2000 }, (_, qty) => ({ item: `Part ${qty}`, qty })),
});
