import * as monaco from "monaco-old";

const editor = monaco.editor.create(document.getElementById("root"), { value: "old = 1\nolder = 2", language: "python", ariaLabel: "Code" });
window.code = () => editor.getValue();
