// SPDX-License-Identifier: GPL-3.0-or-later

const errors = [
    'array-callback-return', 'constructor-super', 'eqeqeq', 'no-const-assign', 'no-dupe-class-members',
    'no-dupe-keys', 'no-duplicate-imports', 'no-empty', 'no-eval', 'no-fallthrough', 'no-implicit-globals',
    'no-nested-ternary', 'no-redeclare', 'no-shadow', 'no-this-before-super', 'no-undef', 'no-unreachable',
    'no-unsafe-optional-chaining', 'no-unused-expressions', 'no-unused-vars', 'no-var', 'prefer-const',
    'require-await',
];

// The extension only draws what the bus says, and never makes the Shell wait.
const forbidden = {
    selector: 'Identifier[name=/_sync$|^spawn|^Subprocess|^File$|^file_|^timeout_add|^set_markup$|^use_markup$/]',
    message: 'The indicator reads no file, starts no program, polls nothing, shows no markup and never blocks.',
};

export default [{
    languageOptions: {globals: {global: 'readonly'}},
    rules: {
        ...Object.fromEntries(errors.map(rule => [rule, 'error'])),
        'no-restricted-syntax': ['error', forbidden],
    },
}];
