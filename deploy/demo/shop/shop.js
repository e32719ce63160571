const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));

byId("checkout").addEventListener("click", async () => {
  byId("status").textContent = "Placing your order…";
  const response = await fetch("/api/orders", { method: "POST" });
  // The bug: a failed response has no order.
  const { order } = await response.json();
  byId("status").textContent = `Order ${order.id} is on its way.`;
});
