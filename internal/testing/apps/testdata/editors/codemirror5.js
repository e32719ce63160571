import CodeMirror from "codemirror5";
import "codemirror5/lib/codemirror.css";
import "codemirror5/mode/python/python.js";
import "codemirror5/addon/edit/closebrackets.js";

const options = { value: "old = 1\nolder = 2", mode: "python", lineNumbers: true, autoCloseBrackets: true, screenReaderLabel: "Code" };
const editor = CodeMirror(document.getElementById("root"), options);
window.code = () => editor.getValue();
