// What internal/tools/browser/page.js keeps in its isolated world.
declare var vigil: object | undefined;
