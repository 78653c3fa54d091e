// The Biology page: uploads of sets, and selecting a set's proteins.
(() => {
  const dash = (window.dash_clientside ??= {});

  dash.biology = {
    // Other filters would hide some of the proteins.
    select(changes) {
      dash.selection.remember({ ...dash.selection.CLEARED, ranges: {}, boxed: [], ...changes });
    },
    // The chooser is emptied, so that the same file can be chosen again.
    upload(contents, name, largest) {
      if (!contents) return [dash.no_update, dash.no_update];
      const base64 = contents.slice(contents.indexOf(",") + 1);
      if (base64.length * 0.75 <= largest) return [{ name, base64 }, null];
      dash.shell.notify(`${name} is larger than ${largest / 1e6} MB, which is the limit. Gzip it first.`);
      return [dash.no_update, null];
    },
  };
})();
