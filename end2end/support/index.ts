export { Api, visit, type Link } from "./api";
export { audit, expectToFit } from "./audit";
export { excuseLost, refused } from "./faults";
export { expect, test } from "./fixtures";
export { addHistory, type PastClick } from "./history";
export { AMBIGUOUS_SHEET, reach, upload } from "./imports";
export * from "./pages";
export { newcomer, unique } from "./server";
