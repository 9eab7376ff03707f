"use strict";
// Users' text only ever reaches the page through textContent.
const MOST_SHOWN = 15;
const ledger = JSON.parse(document.getElementById("data").textContent);
const search = document.getElementById("search");

function element(tag, text, ...children) {
  const made = document.createElement(tag);
  made.textContent = text;
  made.append(...children);
  return made;
}

const wei = (digits) => `${BigInt(digits).toLocaleString("en-US")} wei`;

function entries(account) {
  const earned = account.amounts.map((amount, index) => {
    const [first, last, tx] = ledger.spans[index];
    return [first === last ? `Round ${first}` : `Rounds ${first} to ${last}`, amount, tx];
  });
  if (account.role === "sponsor" && ledger.closing) {
    earned.push(["Not earned by anyone", account.earned, ledger.closing]);
  }
  const claims = account.claims.map(([amount, tx]) => ["Withdrawn", amount, ledger.transactions[tx]]);
  return [...earned, ...claims];
}

function details(account) {
  const rows = [["Address", null, account.address]];
  if (account.payee) rows.push(["Paid at", null, account.payee]);
  rows.push(...entries(account), ["Claimable now", account.claimable, ""]);
  return rows.map(([label, amount, hash]) =>
    element("p", "", element("span", label), element("b", amount === null ? "" : wei(amount)), element("code", hash)));
}

function row(account, isOpen) {
  const title = [element("bdi", account.id), element("em", account.role), element("b", `${account.ether} ETH`)];
  const made = element("details", "", element("summary", "", ...title));
  made.addEventListener("toggle", () => made.append(...details(account)), { once: true });
  made.open = isOpen;
  return made;
}

function show() {
  const query = search.value.trim().toLowerCase();
  const has = (text) => text !== null && text.toLowerCase().includes(query);
  const isExact = (account) => account.id.toLowerCase() === query;
  const found = ledger.accounts.filter((account) =>
    has(account.id) || (query.length > 5 && (has(account.address) || has(account.payee)
      || (query.startsWith("0x") && entries(account).some(([, , tx]) => has(tx))))));
  found.sort((a, b) => isExact(b) - isExact(a));
  const shown = found.slice(0, MOST_SHOWN).map((account) => row(account, found.length === 1 || isExact(account)));
  document.getElementById("accounts").replaceChildren(...shown);
  document.getElementById("matches").textContent = found.length > MOST_SHOWN
    ? `${MOST_SHOWN} of ${found.length.toLocaleString("en-US")} accounts. Search to find the others.`
    : found.length ? "" : "No account matches.";
}

search.addEventListener("input", show);
show();

document.getElementById("round")?.addEventListener("change", (event) => {
  for (const timeline of document.querySelectorAll("[data-round]")) {
    timeline.hidden = timeline.dataset.round !== event.target.value;
  }
});
