// Lists the WebMCP tools of one document, as the protocol would.
// biome-ignore lint/correctness/noUnusedVariables: Chrome calls it.
async function pageTools() {
  /** @type {{name: string, description: string, inputSchema?: unknown, annotations?: Record<string, boolean>, window: Window}[]} */
  const tools = await /** @type {any} */ (document).modelContext.getTools();
  const forms = [...document.querySelectorAll("form[toolname]")];
  return tools
    .filter((tool) => tool.window === window)
    .map(({ name, description, inputSchema, annotations }) => {
      const form = forms.find((each) => each.getAttribute("toolname") === name);
      const hints = Object.entries(annotations ?? {}).map(([hint, on]) => [hint.replace(/Hint$/, ""), on]);
      return {
        name,
        description,
        inputSchema,
        annotations: { ...Object.fromEntries(hints), autosubmit: form?.hasAttribute("toolautosubmit") },
        backendNodeId: form ? 1 : 0,
      };
    });
}
