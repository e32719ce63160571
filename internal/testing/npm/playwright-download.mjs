// Downloads files with Playwright, and prints what it got. Usage: node playwright-download.mjs ENDPOINT SITE_URL
import { readFile } from "node:fs/promises";
import { chromium } from "playwright-core";

const [endpoint, site] = process.argv.slice(2);
const browser = await chromium.connectOverCDP(endpoint);
const page = await browser.contexts()[0].newPage();
await page.goto(site);

const got = [];
for (const link of [page.locator("#link"), page.locator("#popup"), page.frameLocator("iframe").locator("a")]) {
  const [download] = await Promise.all([page.waitForEvent("download"), link.click()]);
  got.push(`${download.suggestedFilename()} ${await readFile(await download.path(), "utf8")}`);
}
await browser.close();
console.log(JSON.stringify(got));
