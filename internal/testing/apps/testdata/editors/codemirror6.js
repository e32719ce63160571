import { python } from "@codemirror/lang-python";
import { basicSetup, EditorView } from "codemirror";

const extensions = [basicSetup, python(), EditorView.contentAttributes.of({ "aria-label": "Code" }), EditorView.theme({ "&": { height: "300px" } })];
const editor = new EditorView({ doc: "old = 1\nolder = 2", extensions, parent: document.getElementById("root") });
window.code = () => editor.state.doc.toString();
