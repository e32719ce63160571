import Quill from "quill";
import "quill/dist/quill.snow.css";
import { shown } from "./lib/wait.js";

const toolbar = [
  [{ header: [1, 2, false] }, { font: [] }, { size: [] }],
  ["bold", "italic", "underline", "strike"],
  [{ color: ["red", "blue"] }, { align: [] }],
  [{ list: "ordered" }, { list: "bullet" }, { indent: "+1" }, { script: "sub" }],
  ["blockquote", "code-block", "link", "image", "clean"],
];
const quill = new Quill("#root", { theme: "snow", placeholder: "Compose", modules: { toolbar } });
quill.clipboard.dangerouslyPasteHTML('<h1>Notes</h1><p>Some <b>bold</b> text and <a href="/x">a link</a>.</p><ul><li>One</li></ul>');

window.stages = [
  async () => {
    (await shown(".ql-picker-label")).dispatchEvent(new MouseEvent("mousedown", { bubbles: true }));
    await shown(".ql-picker-item");
  },
];
