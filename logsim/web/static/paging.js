// The first page follows the live order. Once the reader pauses or turns the page, the order is held, so that counts
// which change meanwhile cannot move a row to a page that has been read.

import { get } from "./api.js";
import { view } from "./view.js";

export const PAGE_SIZE = 50;
let held = { list: null, ids: [], isWhole: false };

export const pageNumber = () => Math.max(parseInt(view().page) || 1, 1);
const listInView = () => JSON.stringify({ ...view(), page: "", id: "" });

// Call it for each page that is shown: the order starts with the rows that the reader last saw on the first.
export function rememberShown({ list, ids, isWhole }) {
  held = { list, ids, isWhole };
}

export async function getPage({ page, ...query }) {
  const list = listInView();
  const known = held.list === list ? held : { ids: [], isWhole: false };
  if (page === 1 && !(known.isWhole && document.body.classList.contains("paused"))) {
    const answer = await get("templates", { ...query, limit: PAGE_SIZE });
    return { ...answer, order: { list, ids: answer.templates.map(({ id }) => id), isWhole: false } };
  }
  let { ids } = known;
  if (!known.isWhole || page * PAGE_SIZE >= ids.length) {
    ids = [...new Set([...ids, ...(await get("ids", query)).ids])]; // templates that have come since go last
  }
  const id = ids.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE);
  const answer = await get("templates", { ...query, id, limit: id.length });
  return { ...answer, total: ids.length, order: { list, ids, isWhole: true } };
}
