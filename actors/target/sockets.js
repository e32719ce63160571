/**
 * Keeps a page's sockets to the allowed hosts. Chrome lets no debugger intercept
 * or block a socket's handshake, so this runs before the page's own scripts, and
 * holds on to all that it uses.
 * @param {string[]} hosts In lower case; "*.example.com" covers subdomains.
 */
// biome-ignore lint/correctness/noUnusedVariables: Chrome calls it.
function confineSockets(hosts) {
  const scope = /** @type {any} */ (globalThis);
  const { URL, DOMException } = scope;
  const { apply, construct } = scope.Reflect;
  const { endsWith } = String.prototype;
  const [hostname, href] = ["hostname", "href"].map((name) => Object.getOwnPropertyDescriptor(URL.prototype, name)?.get);
  const rules = hosts.map((host) => ({ exact: host.includes(":") ? `[${host}]` : host, suffix: host.startsWith("*") && host.slice(1) }));

  for (const name of ["WebSocket", "WebSocketStream", "WebTransport"]) {
    if (!scope[name]) continue;
    /** @type {ProxyHandler<any>} */
    const handler = Object.create(null);
    handler.construct = (real, args, made) => {
      const url = new URL(args[0], scope.document?.baseURI ?? scope.location.href);
      const host = apply(hostname, url, []);
      args[0] = apply(href, url, []);
      for (let i = 0; i < rules.length; i++) {
        if (host === rules[i].exact || (rules[i].suffix && apply(endsWith, host, [rules[i].suffix]))) return construct(real, args, made);
      }
      throw new DOMException(`${host} is not on the allowed hosts`, "SecurityError");
    };
    scope[name] = new Proxy(scope[name], handler);
    scope[name].prototype.constructor = scope[name];
  }
}
