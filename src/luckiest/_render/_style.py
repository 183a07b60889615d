"""The style of a page.

Text takes its colour from the host, and the rest reads on light and dark alike, so the same rules
serve a notebook of either theme.
"""

_TEXT = """
.luckiest{font:15px/1.45 system-ui,sans-serif;max-width:62rem;overflow-wrap:anywhere;
--main:#3b82d6;--accent:#dd6b1a;--muted:#8b919b;--second:#9a63d0;--rule:#8884;
print-color-adjust:exact}
.luckiest h1{font-size:1.4em;line-height:1.2;margin:0 0 .2em}
.luckiest h2,.luckiest summary{font-size:1.12em;font-weight:700;margin:1.4em 0 .4em;
padding-top:.7em;border-top:1px solid var(--rule);break-after:avoid}
.luckiest summary{cursor:pointer}
.luckiest p{margin:.5em 0}
.luckiest .lead,.luckiest figcaption,.luckiest .axis{opacity:.8;font-size:.88em;margin:.1em 0}
.luckiest .answer{font-weight:600}
.luckiest .warning{border-left:4px solid #d9a400;background:#d9a4001f;padding:.3em .7em}
"""

# The three states differ in their sign and their border as well as in colour.
_VERDICT = """
.luckiest .verdict{margin:.7em 0;padding:.5em .9em;border-radius:6px;break-inside:avoid}
.luckiest .verdict b{display:block;font-size:1.2em}
.luckiest .verdict b::before{display:inline-block;width:1.2em}
.luckiest .yes{border:3px solid #2fa05a;background:#2fa05a22}
.luckiest .yes b::before{content:"\\2713"}
.luckiest .no{border:5px double #e05a48;background:#e05a4818}
.luckiest .no b::before{content:"\\2715"}
.luckiest .unknown{border:3px dashed var(--muted);background:#8881}
.luckiest .unknown b::before{content:"?"}
.luckiest h2+.verdict{padding:.3em .7em;border-width:2px}
.luckiest h2+.no{border-width:4px}
.luckiest h2+.verdict b{display:inline;font-size:1em;margin-right:.5em}
"""

_TABLES = """
.luckiest dl{display:grid;grid-template-columns:minmax(0,1fr) minmax(0,1fr);margin:.8em 0}
.luckiest dt,.luckiest dd{font-weight:400;width:auto;float:none;margin:0;padding:.2em .6em .2em 0;
border-bottom:1px solid var(--rule)}
.luckiest dt{opacity:.85}
.luckiest table{width:100%;margin:.7em 0;border-collapse:collapse;table-layout:auto;
font-size:.95em;font-variant-numeric:tabular-nums}
.luckiest tr{break-inside:avoid}
.luckiest th,.luckiest td{padding:.25em .6em;text-align:right;border-bottom:1px solid var(--rule);
overflow-wrap:break-word}
.luckiest tr>:first-child{text-align:left;padding-left:0;overflow-wrap:anywhere;min-width:6em}
.luckiest td.good{background:#2fa05a38}.luckiest td.bad{background:#e0484838}
.luckiest td.muted{background:#8882}.luckiest td.key{font-weight:700}
@media(max-width:44rem){
.luckiest{font-size:14px}
.luckiest .wide,.luckiest .wide tbody{display:block;font-size:12px}
.luckiest .wide tr{display:flex;flex-wrap:wrap;border-bottom:1px solid var(--rule)}
.luckiest .wide th,.luckiest .wide td{flex:1 1 0;min-width:0;border:0;padding:.2em .25em;
overflow-wrap:anywhere}
.luckiest .wide th{font-size:11px;font-weight:400}
.luckiest .wide tr>:first-child{flex-basis:100%;font-weight:600}}
"""

# Charts share rows in pairs, and one that is left over grows to fill its row.
_CHARTS = """
.luckiest .charts{display:flex;flex-wrap:wrap;gap:0 2em}
.luckiest figure{flex:1 1 24rem;min-width:0;margin:.8em 0;break-inside:avoid}
.luckiest figure.alone{flex-basis:100%}
.luckiest .plot{padding-top:8px;padding-bottom:20px}
.luckiest .plot>svg{display:block;width:100%;height:170px}
.luckiest .alone .plot>svg{height:min(300px,56vw);min-height:170px}
.luckiest svg{overflow:visible}
.luckiest svg text{fill:currentColor;font-size:11px}
.luckiest .across{text-align:center}
.luckiest .grid{stroke:var(--rule);stroke-width:.6}
.luckiest .main{--ink:var(--main)}.luckiest .accent{--ink:var(--accent)}
.luckiest .muted{--ink:var(--muted)}.luckiest .second{--ink:var(--second)}
.luckiest g{fill:var(--ink);fill-opacity:.75}
.luckiest polyline{vector-effect:non-scaling-stroke;stroke-linejoin:round}
.luckiest g.line,.luckiest g.vertical,.luckiest g.horizontal,.luckiest g.spans{fill:none;
stroke:var(--ink);stroke-width:2}
.luckiest g.vertical,.luckiest g.horizontal,.luckiest g.line.second{stroke-dasharray:5 3;
stroke-width:1.5}
.luckiest g.line.muted{stroke-width:.8;opacity:.55}
.luckiest g.bars{stroke:var(--ink);stroke-width:.6}
.luckiest g.band{fill-opacity:.22}.luckiest g.zone{fill-opacity:.13}
.luckiest .legend{display:inline-block;margin-right:1em;font-size:.85em}
.luckiest .legend::before{content:"";display:inline-block;width:.9em;height:.8em;margin-right:.35em;
background:var(--ink)}
.luckiest .legend.dots::before{width:.8em;border-radius:50%}
.luckiest .legend.band::before,.luckiest .legend.zone::before{opacity:.3}
.luckiest .legend:is(.line,.spans,.vertical,.horizontal)::before{width:1.3em;height:.3em;
background:none;border-top:2px solid var(--ink)}
.luckiest .legend:is(.vertical,.horizontal,.line.second)::before{border-top-style:dashed}
@media print{.luckiest ::details-content{content-visibility:visible}
.luckiest figure{flex-basis:18rem}}
"""

STYLE = _TEXT + _VERDICT + _TABLES + _CHARTS
