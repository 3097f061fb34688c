const js = require("../../runtime/report/node_modules/@eslint/js");

module.exports = [js.configs.recommended, { languageOptions: { sourceType: "commonjs" } }];
