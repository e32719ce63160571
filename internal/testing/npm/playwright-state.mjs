// Opens a site with one state file, then signs in as another user and saves that. Prints what the first visit saw.
// Usage: node playwright-state.mjs CDP_URL SITE_URL STATE_TO_LOAD STATE_TO_SAVE
import { chromium } from "playwright-core";

const [endpoint, site, load, save] = process.argv.slice(2);
const browser = await chromium.connectOverCDP(endpoint);
const page = await (await browser.newContext({ storageState: load })).newPage();
await page.goto(site);
const seen = await page.evaluate("whoami()");
await page.goto(`${site}/login?grace`);
await page.context().storageState({ path: save });
await browser.close();
console.log(JSON.stringify(seen));
