// Downloads in every form that the command exports.

import { byId, element } from "./dom.js";
import { request } from "./session.js";

const FORMS = {
  xlsx: "Excel workbook",
  csv: "Table",
  md: "Markdown outline",
  txt: "Lines of paths",
  json: "Nested JSON",
  nwk: "Newick",
  svg: "Vector drawing",
  png: "Picture",
};

async function download(suffix) {
  const message = byId("download-message");
  message.textContent = "Preparing…";
  const response = await request(`download/${suffix}`);
  if (!response?.ok) {
    message.textContent = `Not downloaded: ${response ? (await response.json()).problem : "the server has gone"}.`;
    return;
  }
  const href = URL.createObjectURL(await response.blob());
  element("a", { href, download: `taxonomy.${suffix}` }).click();
  message.textContent = "";
}

for (const [suffix, words] of Object.entries(FORMS)) {
  byId("forms").append(element("button", { onclick: () => download(suffix) }, `${words} (.${suffix})`));
}
byId("open-download").onclick = () => byId("download").showModal();
