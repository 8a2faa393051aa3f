// Checks that each style sheet parses, and that every declaration is valid CSS.
/* eslint-env node */
'use strict';

const fs = require('fs');
const css = require('css-tree');

for (const filename of process.argv.slice(2)) {
    const report = (line, message) => {
        console.error(`${filename}:${line}: ${message}`);
        process.exitCode = 1;
    };
    const sheet = css.parse(
        fs.readFileSync(filename, 'utf8'), {positions: true, onParseError: error => report(error.line, error.message)});
    for (const {property, value, loc} of css.findAll(sheet, node => node.type === 'Declaration')) {
        const {error} = css.lexer.matchProperty(property, value);
        if (error) report(loc.start.line, error.message);
    }
}
