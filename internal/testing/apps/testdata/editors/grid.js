import { AllCommunityModule, createGrid, ModuleRegistry } from "ag-grid-community";

ModuleRegistry.registerModules([AllCommunityModule]);
window.rows = Array.from({ length: 2000 }, (_, i) => ({ item: `Item ${i + 1}`, note: `Note ${i + 1}`, count: 7, size: "Small" }));
const columnDefs = [
  { field: "item" },
  { field: "note", editable: true },
  { field: "count", editable: true },
  { field: "size", editable: true, cellEditor: "agSelectCellEditor", cellEditorParams: { values: ["Small", "Large"] } },
];
createGrid(document.getElementById("root"), { rowData: window.rows, columnDefs, rowHeight: 40 });
