"""The CSS style sheets. `STYLE` styles a report, and `PAGE_STYLE` the page around it.

The same rules work in a notebook with a light or a dark theme. A report takes the colour of its
text from the host page, its backgrounds are translucent, and its accent colours suit both themes.

In the rules that make up `STYLE`, each `&` is replaced by the report's CSS class, so that the rules
do not affect the rest of a notebook.
"""

PAGE_STYLE = """
body{max-width:76rem;margin:0 auto;padding:1.3rem clamp(1rem,3vw,2.5rem) 3rem;
 color:#1b2330;background:#fff}
@media screen{thead{position:sticky;top:0;background:#fff}}
@media screen and (prefers-color-scheme:dark){body{color:#e4e8ee}body,thead{background:#12161d}}
@media print{:root{color-scheme:light}body{padding:0;zoom:.7}}
@page{margin:12mm}
"""

_TEXT = """
&{font:15px/1.45 Inter,-apple-system,"Segoe UI",Roboto,"Helvetica Neue",Arial,sans-serif;
 max-width:76rem;overflow-wrap:anywhere;print-color-adjust:exact;
 --main:#2f74e0;--second:#dd8a12;--third:#9460d8;--gain:#1c9c62;--loss:#e0483e;--muted:#8791a0;
 --rule:#8791a040;--wash:#8791a014;--soft:color-mix(in srgb,currentColor 72%,transparent)}
& header{margin-bottom:1.1em}
& .kind{margin:0;font-size:.78em;letter-spacing:.09em;text-transform:uppercase;color:var(--soft)}
& .kind b{margin-right:.6em;color:var(--main)}
& h1{margin:.1em 0 .15em;font-size:1.85em;line-height:1.15;font-weight:700;letter-spacing:-.015em}
& h2{margin:0;font-size:1.25em;line-height:1.25;font-weight:700;break-after:avoid}
& h3,& caption{margin:0;font-size:1em;line-height:1.3;font-weight:700;break-after:avoid}
& section>h2{margin:1.5em 0 .5em;padding-top:.9em;border-top:1px solid var(--rule)}
& p{margin:.6em 0;max-width:62em}
& .subtitle{margin:0;max-width:none;font-size:.9em;color:var(--soft)}
& .answer{font-weight:600}
& header+section>.answer:first-child{max-width:none;margin-bottom:1em;padding:.8em 1.1em;
 border:1px solid #2f74e073;border-radius:10px;background:#2f74e01c;font-size:1.08em}
& .remark,& .notes{font-size:.9em;color:var(--soft)}
& .notes{margin:.5em 0;padding-left:1.2em;max-width:68em}
& .warning{padding:.45em .8em;border-left:3px solid #d9a400;background:#d9a4001a;font-size:.93em}
& .columns{display:flex;flex-wrap:wrap;gap:.6em 2.6em}
& .columns>div{flex:1 1 21em;min-width:0}
& .columns.left>:first-child,& .columns.right>:last-child{flex:2.2 1 35em}
& .columns.neither{row-gap:0}& .columns.neither>div{flex-basis:27em}
& .folded{border-bottom:1px solid var(--rule)}
& section:not(.folded)+.folded{margin-top:2em;border-top:1px solid var(--rule)}
& .folded>div{padding-bottom:1em}
& summary{display:list-item;padding:.7em 0;cursor:pointer;break-after:avoid}
& summary::marker{color:var(--muted)}
& summary h2{display:inline;margin-left:.3em;font-size:1.05em}
@media screen{& details:not([open])+div,& .print-only{display:none}}
"""

# Each state of a decision has its own icon (`--sign`) as well as its own colour (`--ink`).
_DECISION = r"""
& .verdict{margin:0 0 1em;padding:.9em 1.1em;border-radius:10px;break-inside:avoid;
 border:1px solid color-mix(in srgb,var(--ink) 45%,transparent);
 background:color-mix(in srgb,var(--ink) 11%,transparent)}
& .verdict h2{margin:0;display:flex;align-items:center;gap:.45em;font-size:1.45em;
 line-height:1.15; color:color-mix(in srgb,var(--ink) 72%,currentColor)}
& .verdict h2::before{content:var(--sign);content:var(--sign)/"";flex:none;width:1.75em;
 border-radius:50%;font-size:.8em;line-height:1.75;text-align:center;
 color:#fff;background:var(--ink)}
& .verdict p{margin:.55em 0 0}
& .yes{--ink:#178f58;--sign:"\2713"}
& .conditional{--ink:#b98700;--sign:"if"}
& .no{--ink:#d93f36;--sign:"\2715"}
& .faded{--ink:#d9651a;--sign:"\2198\FE0E"}
& .unprofitable{--ink:#c43b84;--sign:"\2212"}
& .suspect{--ink:#8551d0;--sign:"!"}
& .unknown{--ink:#6c7a8e;--sign:"?"}
& .neutral{--ink:#2f74e0;--sign:"i"}
& .steps{margin:1em 0;break-inside:avoid}
& .steps h2,& .figures h2,& .evidence [scope=rowgroup]{margin:0;font-size:.78em;font-weight:700;
 letter-spacing:.07em;text-transform:uppercase;color:var(--soft)}
& .steps ol{margin:.4em 0 0;padding-left:1.4em}
& .steps li{margin:.4em 0;padding-left:.2em}
& .steps li::marker{font-weight:700;color:var(--muted)}
& .names{display:flex;flex-wrap:wrap;gap:.4em 2em;margin:.9em 0;padding-left:1em;
 border-left:4px solid var(--ink)}
& .names>div{flex:1 1 15em}& .names p{margin:.2em 0 0;font-size:.86em;color:var(--soft)}
& .names ul{display:flex;flex:4 1 30em;flex-wrap:wrap;align-content:start;gap:.3em;margin:0;
 padding:0;list-style:none}
& .names li{padding:.12em .55em;border-radius:4px;font-size:.86em;
 background:color-mix(in srgb,var(--ink) 15%,transparent)}
& .figures{margin-bottom:1em;container-type:inline-size;break-inside:avoid}
& .figures dl{display:grid;grid-template-columns:repeat(auto-fit,minmax(0,1fr));gap:.6em;
 margin:.45em 0 0}
@media screen{@container (max-width:39em){& .figures dl{grid-template-columns:1fr 1fr}}}
& .figures dl>div{padding:.65em .75em;border-radius:8px;background:var(--wash)}
& dt,& dd{float:none;width:auto;margin:0;padding:0;font-weight:400}
& .figures dt{font-size:.86em;font-weight:600}
& .figures dd{font-size:.8em;line-height:1.35;text-wrap:balance}
& .figures dd b{display:block;margin:.05em 0;font-size:2.35em;line-height:1.2;
 letter-spacing:-.02em}
& .figures b span{font-size:.7em;font-weight:400;color:var(--soft)}
"""

_TABLES = """
& .facts{display:grid;grid-template-columns:fit-content(45%) minmax(0,1fr);margin:.8em 0;
 max-width:62em;font-size:.95em}
& .facts>*{padding:.35em 0;border-bottom:1px solid var(--rule)}
& .facts dt{padding-right:min(3em,3vw);color:var(--soft)}
& table{width:100%;margin:.8em 0;border-collapse:collapse;table-layout:auto;font-size:.95em;
 font-variant-numeric:tabular-nums}
& section>table.narrow,& .folded table.narrow{max-width:40em}
& caption{padding:0 0 .3em;caption-side:top;text-align:left;font-size:1.05em;color:inherit}
& thead{display:table-header-group;break-after:avoid}
& tbody tr:nth-child(n){background:none}
& :is(p,tr,dl,ul),& table:not(:has(tr:nth-child(16))){break-inside:avoid}
& th,& td{padding:.38em .6em;border-bottom:1px solid var(--rule);text-align:right;font-weight:400;
 overflow-wrap:break-word}
& thead th{font-size:.88em;font-weight:600;color:var(--soft);vertical-align:bottom}
& tr>:first-child{min-width:6em;padding-left:0;text-align:left;overflow-wrap:anywhere}
& td.good{background:#1c9c622e}& td.bad{background:#e0483e2e}& td.muted{background:var(--wash)}
& td.key{font-weight:700}
& .evidence{margin-top:0}
& .evidence :is(th,td){padding:.5em .9em .5em 0;text-align:left;vertical-align:baseline}
& .evidence [scope=rowgroup]{padding-top:1.2em}
& .evidence [scope=row]{width:12em;font-weight:600}
& .evidence td:nth-child(2){font-weight:700;white-space:nowrap}
& .evidence td:last-child{padding-right:0;font-size:.95em;color:var(--soft)}
& .badge{padding:.2em .65em;border-radius:1em;font-size:.75em;font-weight:700;white-space:nowrap;
 text-transform:uppercase;color:color-mix(in srgb,var(--ink) 65%,currentColor);
 background:color-mix(in srgb,var(--ink) 17%,transparent)}
& .untested{--ink:var(--muted)}
& .pass{--ink:var(--gain)}& .fail{--ink:var(--loss)}& .caution{--ink:#c99700}
& .scrolls{overflow-x:auto}
& .heat{border-collapse:separate;border-spacing:2px;font-size:.86em}
& .heat thead{position:static}
& .heat :is(th,td){min-width:0;padding:.35em .3em;border:0;border-radius:3px;text-align:center}
& .heat td,& .heat tr>:first-child{white-space:nowrap}
& .heat tr>:first-child{width:1%;padding-right:.8em;font-weight:600}
& .heat td.key{outline:2px solid;outline-offset:-2px}
& .gain-0{background:#2f74e012}& .gain-1{background:#2f74e02e}& .gain-2{background:#2f74e04d}
& .gain-3{background:#2f74e070}& .gain-4{background:#2f74e099}
& .loss-0{background:#e0483e17}& .loss-1{background:#e0483e33}& .loss-2{background:#e0483e52}
& .loss-3{background:#e0483e73}& .loss-4{background:#e0483e99}
"""

# A chart's labels have a "tight" layout for a narrow figure, and a "roomy" one for a wide figure.
# On screen, a container query chooses between them. A printed chart always uses the roomy layout,
# since Firefox does not print the elements that a container query reveals.
# The roomy layout widens the right margin of the plot and of the x axis's title (`.across`). Each
# chart sets that margin as `--right`.
_WHEN_ROOMY = (
    "& :is(.plot,.across){padding-right:var(--right)}& .roomy{display:inline}& .tight{display:none}"
)
_ROOMY = f"""
@media screen{{@container (min-width:480px){{{_WHEN_ROOMY}}}}}
@media print{{{_WHEN_ROOMY}}}
"""

_CHARTS = """
& .charts{display:flex;flex-wrap:wrap;gap:0 2.6em}
& figure{flex:1 1 27em;min-width:0;margin:.9em 0;container-type:inline-size;break-inside:avoid}
& .date{white-space:nowrap}
& figure.alone{flex-basis:100%}
& figcaption,& div.key,& .across{font-size:.82em;color:var(--soft)}
& figcaption{margin-top:.3em}
& div.key{display:flex;flex-wrap:wrap;gap:0 1.1em;margin:.15em 0}
& .across{padding-right:10px;text-align:center}
& .plot{padding-right:10px;padding-bottom:24px}
& .roomy{display:none}
& .plot>svg{display:block;width:100%}
& svg{overflow:visible}
& svg text{fill:var(--soft);fill-opacity:1;stroke:none;font-size:11px}
& svg text.name{fill:color-mix(in srgb,var(--ink) 75%,currentColor);font-weight:700}
& .grid{stroke:var(--rule);stroke-width:.7}& .tick{stroke:var(--muted)}
& .main{--ink:var(--main)}& .second{--ink:var(--second)}& .third{--ink:var(--third)}
& .gain{--ink:var(--gain)}& .loss{--ink:var(--loss)}& .muted{--ink:var(--muted)}
& .plain{--ink:currentColor}
& g{fill:var(--ink)}
& polyline{vector-effect:non-scaling-stroke;stroke-linejoin:round}
& g:is(.line,.vertical,.horizontal,.spans){fill:none;stroke:var(--ink);stroke-width:2}
& g.line:is(.second,.loss){stroke-width:1.4}
& g:is(.vertical,.horizontal,.dashed){stroke-dasharray:5 3;stroke-width:1.6}
& g.faint:is(.line,.vertical,.horizontal){stroke-dasharray:none;stroke-width:.8;opacity:.55}
& g.solid{stroke-dasharray:none;stroke-width:3}
& g.bars{fill-opacity:.85}& g.bars.faint,& g.dots.faint{fill-opacity:.42}
& g.band{fill-opacity:.2}& g.zone{fill-opacity:.11}
& .legend::before{content:"";display:inline-block;width:.8em;height:.8em;margin-right:.4em;
 border-radius:2px;background:var(--ink)}
& .legend.dots::before{border-radius:50%}
& .legend:is(.band,.faint)::before{opacity:.4}
& .legend:is(.line,.spans,.horizontal)::before{width:1.3em;height:.25em;border-radius:0;
 border-top:2px solid var(--ink);background:none}
& .legend:is(.horizontal,.dashed)::before{border-top-style:dashed}
"""

_PHONE = """
@media screen and (max-width:44rem){
&{font-size:14px}& h1{font-size:1.6em}
& .columns.right{flex-flow:column;gap:0}& .columns.right>div{display:contents}
& .columns.right .remark{order:1;margin:.3em 0}
& .columns.right .warning{margin:0 0 1em}
& .wide,& .wide>:not(.print-only){display:block;font-size:12px}
& .wide caption{font-size:14px}
& .wide tr,& .evidence tr{display:flex;flex-wrap:wrap;border-bottom:1px solid var(--rule)}
& .wide :is(th,td){flex:1 1 0;min-width:0;padding:.2em .25em;border:0;overflow-wrap:anywhere}
& .wide tr>:first-child{flex-basis:100%;padding-left:0;font-weight:600}
& .evidence :is(th,td){padding-bottom:.1em;border:0}
& .evidence [scope=row]{flex:1}& .evidence td:nth-child(3){padding-right:0}
& .evidence td:last-child{flex-basis:100%;padding:0 0 .5em}}
"""

_PRINT = """
@media print{
& .columns.right>:first-child{flex:1 1 17em}& .columns.right>:last-child{flex:3 1 40em}
& .screen-only{display:none}& summary{list-style:none}& summary h2{margin:0}
& details,& summary{break-after:avoid}& .folded{border:0}& .scrolls{overflow:visible}
& .folded:not(:has(tr:nth-child(36))),& section:has(.evidence),& .columns{break-inside:avoid}
& .heat:has(th:nth-child(20)){font-size:.7em}}
"""

STYLE = (_TEXT + _DECISION + _TABLES + _CHARTS + _ROOMY + _PHONE + _PRINT).replace("&", ".luckiest")
