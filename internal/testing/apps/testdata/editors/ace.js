import ace from "ace-builds";
import "ace-builds/src-noconflict/mode-python.js";

const editor = ace.edit("root", { value: "old = 1\nolder = 2", mode: "ace/mode/python", textInputAriaLabel: "Code", enableKeyboardAccessibility: true });
window.code = () => editor.getValue();
