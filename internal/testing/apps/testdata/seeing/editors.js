import ace from "ace-builds";
import { basicSetup, EditorView } from "codemirror";
import CodeMirror from "codemirror5";
import "codemirror5/lib/codemirror.css";
import * as monaco from "monaco-editor/editor/editor.api.js";
import * as oldMonaco from "monaco-old/esm/vs/editor/editor.api.js";

const editors = {
  ace: (box, value) => ace.edit(box, { value }),
  codemirror5: (box, value) => CodeMirror(box, { value, lineNumbers: true }),
  codemirror6: (parent, doc) => new EditorView({ doc, parent, extensions: [basicSetup, EditorView.theme({ "&": { height: "300px" } })] }),
  monaco: (box, value) => monaco.editor.create(box, { value }),
  oldMonaco: (box, value) => oldMonaco.editor.create(box, { value }),
};

window.show = (name, text) => {
  const box = document.createElement("div");
  box.style.height = "300px";
  document.getElementById("root").replaceChildren(box);
  editors[name](box, text);
};
window.show("ace", "");
