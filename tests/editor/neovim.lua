-- `ipusim lsp` in real Neovim, set up as docs/editors.md says, on a fresh example. Run by .ci/editor.

local manual = table.concat(vim.fn.readfile("docs/editors.md"), "\n")
local folder = vim.fn.tempname()
assert(vim.system({ "ipusim", "example", "softmax", folder }):wait().code == 0)
vim.fn.chdir(folder)
vim.cmd("filetype on")
assert(load(manual:match("```lua\n(.-)```")))()

local function eventually(what, holds)
  assert(vim.wait(30000, holds), "timed out before " .. what .. ": " .. vim.inspect(vim.diagnostic.get(0)))
end

local function go(pattern)
  vim.fn.cursor(1, 1)
  assert(vim.fn.search(pattern, "c") > 0, pattern)
end

local function ask(method, pattern)
  go(pattern)
  local params = vim.lsp.util.make_position_params(0, "utf-16")
  local _, response = next(assert(vim.lsp.buf_request_sync(0, "textDocument/" .. method, params, 30000)))
  return assert(response.result, vim.inspect(response))
end

local function has(text, part)
  assert(text:find(part, 1, true), "no " .. part .. " in " .. text)
end

local function problems()
  return vim.diagnostic.get(0, { severity = { min = vim.diagnostic.severity.WARN } })
end

vim.cmd.edit("softmax.S")
eventually("cycles showed", function() return #vim.lsp.inlay_hint.get({ bufnr = 0 }) > 0 end)
assert(#problems() == 0, "the source needs its case's defines")

has(ask("hover", [[\$\zsscore_base]]).contents.value, "`$m5`")
has(ask("hover", [[^ *\zsEXP_QUAD]]).contents.value, "f16v2exp $a2, $a2")
has(vim.inspect(ask("completion", [[get \$\zsrow]])), '"$tail_keys"')
has(ask("signatureHelp", [[EXP_QUAD \zs\$a2]]).signatures[1].label, "low, high")
has(vim.inspect(ask("documentSymbol", ".")), "softmax_rows")

go([[bri \zs.Lnext_row]])
vim.lsp.buf.definition()
eventually("the cursor reached the label", function() return vim.fn.getline(".") == ".Lnext_row:" end)

-- A slip is marked before it is saved, and its quick fix mends it.
go([[^ *\zsf32tof16]])
vim.cmd("substitute/f32tof16/f32tfo16/")
eventually("the slip was marked", function() return #problems() == 1 end)
assert(problems()[1].lnum + 1 == vim.fn.line("."))
vim.lsp.buf.code_action({ apply = true })
eventually("the fix was made", function() return #problems() == 0 and not vim.fn.getline("."):find("tfo") end)

-- Saving runs the case.
go([[ldb16 \$a6]])
vim.cmd([[substitute/\$score_base/$mzero/ | silent write]])
eventually("the fault showed", function() return #problems() > 0 end)
assert(problems()[1].code == "invalid-address" and problems()[1].lnum + 1 == vim.fn.line("."))

vim.cmd.edit("one-key/case.toml")
vim.cmd("%substitute/^entry/entyr/")
eventually("the case's slip was marked", function() return #problems() > 0 end)
has(problems()[1].message, "did you mean `entry`?")

print("Neovim: all held\n")
