// Drives a lane with Playwright, and prints what it saw. Usage: node playwright-lane.mjs WS_URL SITE_URL
import { chromium } from "playwright-core";

const [endpoint, site] = process.argv.slice(2);
const browser = await chromium.connectOverCDP(endpoint);
const [context] = browser.contexts();
const before = browser.contexts().flatMap((each) => each.pages().map((page) => page.url()));
const [page] = context.pages();
await context.addCookies([{ name: "of", value: "playwright", url: site }]);
await page.goto(site);
await page.getByLabel("Name").fill("Grace");
const [logged] = await Promise.all([page.waitForEvent("console"), page.getByRole("button", { name: "Go" }).click()]);
await (await context.newPage()).goto(`${site}/?second`);
const { targetInfos } = await (await browser.newBrowserCDPSession()).send("Target.getTargets");

const seen = {
  before,
  logged: logged.text(),
  cookies: (await context.cookies()).map(({ name, value }) => `${name}=${value}`),
  targets: targetInfos.flatMap(({ type, url }) => (type === "page" ? [url] : [])).sort(),
  large: (await page.evaluate(() => "x".repeat(9_000_000))).length,
};
await browser.close();
console.log(JSON.stringify(seen));
