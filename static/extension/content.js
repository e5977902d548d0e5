// Runs in the pages of the sites that are switched on, out of their scripts' reach. A content script cannot be a module.
// A frame of the same origin is served from the page that holds it. Switching a site on runs this again.
if (!window.frameElement) import(chrome.runtime.getURL("page/host.js")).then((host) => host.catchUp());
