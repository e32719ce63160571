// Listens to a lane's page while a person signs in, and prints all that it heard. Usage: node playwright-hold.mjs WS_URL SITE_URL
import { chromium } from "playwright-core";

const [endpoint, site] = process.argv.slice(2);
const browser = await chromium.connectOverCDP(endpoint);
const [context] = browser.contexts();
const [page] = context.pages();
const heard = [];
page.on("console", (message) => heard.push(message.text()));
page.on("request", (request) => heard.push(`${request.url()} ${request.postData()}`));
page.on("framenavigated", (frame) => heard.push(frame.url()));
await page.exposeFunction("tell", (text) => heard.push(text));
await page.route("**/*", (route) => {
  heard.push(`routed ${route.request().url()} ${route.request().postData()}`);
  return route.continue();
});
await page.goto(site);
await page.locator("input").focus();
await page.evaluate(() => fetch("/ready"));

await page.waitForURL("**/orders?**");
await Promise.all([page.waitForEvent("console"), page.getByRole("button").click()]);
await browser.close();
console.log(JSON.stringify({ heard, url: page.url() }));
