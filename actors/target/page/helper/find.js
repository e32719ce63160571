// Finding elements by selector.
import { boxes, queryDeep } from "./dom.js";

/** Lets a space in a selector cross into a shadow root. @param {string} selector */
function queryAcross(selector) {
  const steps = selector.replace(/\s*([>+~])\s*(?![^[]*])/g, "$1").match(/(?:\[[^\]]*]|\([^)]*\)|\\.|[^\s])+/g) ?? [];
  if (steps.length < 2 || steps.some((step) => step.endsWith(","))) return [];
  /** @type {any[]} */
  let found = [document];
  try {
    for (const step of steps) found = [...new Set(found.flatMap((scope) => queryDeep(scope, step)))];
  } catch {
    return [];
  }
  return found;
}

/** @param {Element} el */
const shows = (el) => el.isConnected && boxes(el).length > 0;

/** @param {string} selector */
function queryEverywhere(selector) {
  const all = queryDeep(document, selector);
  return all.length ? all : queryAcross(selector);
}

/** The matches that may show. The outline decides which do. @param {string} selector */
export const matchesWithBoxes = (selector) => queryEverywhere(selector).filter(shows).slice(0, 1000);

/** The first match that shows, else the first. @param {string} selector */
export function find(selector) {
  /** @type {Element[]} */
  let all;
  try {
    all = [...document.querySelectorAll(selector)];
  } catch {
    return "invalid";
  }
  const near = all.find(shows);
  if (near) return near;
  all = queryEverywhere(selector);
  return all.find(shows) ?? all[0] ?? null;
}
