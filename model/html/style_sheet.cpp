#include "model/html/sections.h"

namespace gapline {

const char kStyleSheet[] = R"css(
:root{color-scheme:light dark;--page:#fff;--panel:#f5f6f8;--rule:#dfe2e7;--text:#1b1e24;--muted:#5f6772;
  --accent:#1f66b5;--good:#0a7040;--caution:#8f5a00;--bad:#b3261e;--mono:ui-monospace,"DejaVu Sans Mono",Menlo,Consolas,monospace}
@media screen and (prefers-color-scheme:dark){:root{--page:#17191d;--panel:#202329;--rule:#353a43;--text:#e6e8ec;
  --muted:#9ca4b0;--accent:#74b2f5;--good:#6fd39b;--caution:#f0b94f;--bad:#ff8a80}}
*{box-sizing:border-box;print-color-adjust:exact;-webkit-print-color-adjust:exact}
html{scroll-padding-top:3rem}
body{margin:0 auto;max-width:78rem;padding:0 clamp(.75rem,3vw,2rem);background:var(--page);color:var(--text);
  font:15px/1.5 system-ui,sans-serif;overflow-wrap:anywhere}
h1{font-size:1.7rem;line-height:1.2;margin:.7rem 0 .4rem}
h2{font-size:1.2rem;margin:2.2rem 0 .6rem}
h3{font-size:1rem;margin:1.2rem 0 .3rem}
h3 .muted{font-weight:400}
p{margin:.45rem 0}
figure{margin:0}
code{font:.87em var(--mono)}
a{color:var(--accent);text-decoration:none}
summary{cursor:pointer}
footer{margin:2.5rem 0 1.5rem;padding-top:.6rem;border-top:1px solid var(--rule);color:var(--muted);font-size:.85rem}
nav{position:sticky;top:0;z-index:2;display:flex;gap:1.4rem;margin-top:.9rem;padding:.5rem 0;overflow-x:auto;
  background:var(--page);border-bottom:1px solid var(--rule);white-space:nowrap;font-size:.9rem;scrollbar-width:none}
.program{display:flex;gap:.8rem;align-items:baseline;margin-top:1.3rem;color:var(--muted)}
.program b{flex:none;color:var(--accent)}
.program code{max-height:4.5em;overflow:auto}
.lead{font-size:1.05rem;max-width:62rem}
.muted{color:var(--muted);font-size:.9rem}
.good{color:var(--good)}.caution{color:var(--caution)}.bad{color:var(--bad)}
.sentence::first-letter{text-transform:uppercase}
.warning{padding:.35rem .7rem;border-left:3px solid var(--caution);font-size:.9rem;
  background:color-mix(in srgb,var(--caution) 10%,var(--page))}
.scroll{overflow-x:auto}
.item{display:list-item;margin-left:1.2rem}
.fact{display:grid;grid-template-columns:6.5rem 1fr;margin:0;padding:.3rem 0;border-bottom:1px solid var(--rule)}
.fact b{color:var(--muted);font-weight:400}
blockquote{margin:.7rem 0;padding:0 .9rem;border-left:3px solid var(--accent)}
blockquote p{margin:.15rem 0;white-space:pre-wrap}

/* Work is solid. Waiting and idle time is pale, with a pattern as a second cue. */
.solid{background-color:var(--c);color:#16181c}
.deep{color:#fff}
.tint{--ink:color-mix(in srgb,var(--c) 26%,transparent);--lines:var(--ink) 0 1px,transparent 1px 6px;
  background-color:color-mix(in srgb,var(--c) var(--tint),var(--page));box-shadow:inset 0 0 0 1px var(--c)}
.rising{background-image:repeating-linear-gradient(135deg,var(--lines))}
.falling{background-image:repeating-linear-gradient(45deg,var(--lines))}
.upright{background-image:repeating-linear-gradient(90deg,var(--lines))}
.level{background-image:repeating-linear-gradient(0deg,var(--lines))}
.crossed{background-image:repeating-linear-gradient(45deg,var(--lines)),repeating-linear-gradient(135deg,var(--lines))}

.path{display:flex;gap:2px;height:.8rem;margin-top:.9rem;border-radius:3px;overflow:hidden}
.key{display:flex;flex-wrap:wrap;gap:0 1.3rem;margin-top:.3rem;font-size:.9rem}
.key>:first-child{color:var(--muted)}
.mark{display:inline-block;width:.7em;height:.7em;margin-right:.4em;border-radius:2px}
.lists{display:grid;grid-template-columns:repeat(auto-fit,minmax(15rem,1fr));gap:0 2rem}
.lists h3{margin-top:.4rem}
.bars{list-style:none;margin:0 0 1rem;padding:0;font-size:.9rem}
.bars li{display:grid;grid-template-columns:1fr auto auto;margin:.3rem 0}
.bars b,.bars em{font:inherit;padding-left:.6rem;text-align:right;white-space:nowrap}
.bars em:not(:empty){min-width:3.2rem;color:var(--muted)}
.bars i{grid-column:1/-1;height:5px;border-radius:2px;background:linear-gradient(90deg,var(--c) var(--w),var(--panel) 0)}
.tables table{width:100%;max-width:56rem;margin:1rem 0;border-collapse:collapse;font-size:.9rem}
.tables th,.tables td{padding:.2rem 0 .2rem .8rem;border-bottom:1px solid var(--rule);text-align:right;white-space:nowrap}
.tables tr>:first-child{min-width:9rem;padding-left:0;text-align:left;white-space:pre-wrap}
.tables tr>:not(:first-child){width:6rem}
section>details:not(.card)>summary{margin:.5rem 0;color:var(--accent)}

.card{margin:.7rem 0;padding:.7rem 1rem;border:1px solid var(--rule);border-radius:8px}
.card>h3{margin-top:0}
.finding>summary{display:grid;grid-template-columns:2.1rem 1fr 1rem}
.finding>summary::after{content:"+";grid-area:1/3;color:var(--muted);text-align:right}
.finding[open]>summary::after{content:"\2212"}
.finding:not(.prominent)>summary>b{font-weight:500}
.number{width:1.5rem;height:1.5rem;border-radius:50%;background:var(--rule);font-size:.85rem;font-weight:700;
  line-height:1.5rem;text-align:center}
.prominent .number{background:var(--accent);color:var(--page)}
.facts{grid-column:2;display:flex;flex-wrap:wrap;align-items:baseline;gap:.1rem .9rem;color:var(--muted);font-size:.93rem}
.facts .good{font-weight:600}
.chip{padding:0 .55rem;border:1px solid;border-radius:1rem;font-size:.82rem}
.sides{display:flex;flex-wrap:wrap;gap:0 1.6rem}
.sides>div{flex:1 1 24rem;min-width:0}
.sides>div:empty{display:none}
.finding>.sides{margin:.3rem 0 0 2.1rem}
.code{margin:.6rem 0;border-radius:6px;background:var(--panel);overflow:hidden}
.code figcaption{padding:.2rem .7rem;border-bottom:1px solid var(--rule);color:var(--muted);font-size:.8rem}
.diff{display:grid;padding:.3rem 0;overflow-x:auto;font:12.5px/1.55 var(--mono);tab-size:4}
.diff div{min-height:1.55em;padding:0 .7rem;white-space:pre;font-size:inherit}
.added{background:color-mix(in srgb,var(--good) 15%,transparent)}
.removed{background:color-mix(in srgb,var(--bad) 13%,transparent)}
.listing{width:100%;margin:.3rem 0;border-collapse:collapse;font:12.5px/1.55 var(--mono);tab-size:4}
.listing td,.listing th{padding:0 .6rem;text-align:right;vertical-align:top;white-space:nowrap}
.listing th{color:var(--muted);font:.8rem/2 system-ui,sans-serif}
.listing td:empty{padding:0}
.listing .text{width:100%;text-align:left;white-space:pre}
.line,.skip{color:var(--muted);user-select:none}
.cost{user-select:none;background:linear-gradient(90deg,color-mix(in srgb,var(--text) 20%,transparent) var(--w),transparent 0)
  0 1px/100% 1.4em no-repeat}
.marked{background:color-mix(in srgb,var(--accent) 14%,transparent)}
.tag{margin-left:1rem;padding:0 .45rem;border-radius:.6rem;background:var(--accent);color:var(--page);
  font:.75rem system-ui,sans-serif;user-select:none}
.why{max-width:48rem;margin:.1rem 0 .3rem;font:.87rem/1.4 system-ui,sans-serif;white-space:normal}

.axis{position:relative;height:1.3rem;overflow:hidden;color:var(--muted);font-size:.75rem;white-space:nowrap}
.axis span{position:absolute;top:0;bottom:0;padding-left:3px;border-left:1px solid var(--rule)}
.dots{display:grid;grid-template-columns:3.6rem 1fr;align-items:center;font-size:.87rem}
.dots figcaption{grid-column:2;color:var(--muted);font-size:.8rem}
.runs{position:relative;height:2.6rem;border-bottom:1px solid var(--rule);background:var(--panel)}
.runs i{position:absolute;width:9px;height:9px;margin:-4.5px;border-radius:50%;background:var(--muted);opacity:.75}
.runs.after i{background:var(--accent)}
.above{position:relative;z-index:1;height:1.3rem;pointer-events:none}
.predicted{position:absolute;left:var(--x);height:6.5rem;padding:0 4px;border-left:2px dashed;color:var(--caution);
  font-size:.8rem;white-space:nowrap}
.predicted.late{left:auto;right:calc(100% - var(--x));border-left:0;border-right:2px dashed}

.round>figcaption{display:flex;flex-wrap:wrap;justify-content:space-between;gap:.2rem 1rem;margin-bottom:.4rem;
  color:var(--muted);font-size:.87rem}
.zooms label{margin-left:.2rem;padding:.1rem .5rem;border:1px solid var(--rule);border-radius:4px;cursor:pointer}
.zooms input{position:absolute;opacity:0}
.zooms label:has(:checked){border-color:var(--accent);color:var(--accent)}
.zooms label:has(:focus-visible){outline:2px solid var(--accent)}
.lanes{position:relative;display:grid;grid-template-columns:clamp(4.5rem,14vw,8.5rem) minmax(0,1fr);
  border:1px solid var(--rule);border-radius:6px}
.plot{width:calc(100% * var(--zoom,1));min-width:40rem}
.plot .axis{display:none}
.round:has(input.zoom4:checked){--zoom:4}
.round:has(input.zoom16:checked){--zoom:16}
.round:has(input.zoom64:checked){--zoom:64}
.round:has(input.zoom1:checked) .axis.zoom1,.round:has(input.zoom4:checked) .axis.zoom4,
.round:has(input.zoom16:checked) .axis.zoom16,.round:has(input.zoom64:checked) .axis.zoom64{display:block}
.heading{height:1.45rem;background:var(--panel);font-size:.82rem;font-weight:600;line-height:1.45rem}
.heading span{position:absolute;left:.6rem;right:0;overflow:hidden;white-space:nowrap;text-overflow:ellipsis}
.lane{display:grid;grid-template:minmax(0,1fr)/minmax(0,1fr);height:2.9rem;padding:3px 0;overflow:clip}
.lane.thin{height:1.7rem}
.titles .lane{align-items:center;padding:0 .6rem;color:var(--muted);font-size:.8rem;line-height:1.1}
.segment{grid-area:1/1;min-width:1px;display:flex;flex-direction:column;justify-content:center;overflow:hidden;
  container-type:inline-size;font-size:.74rem;line-height:1.3;text-align:center;cursor:default}
.segment.solid{box-shadow:inset -1px 0 color-mix(in srgb,var(--c) 70%,#000)}
.segment span{padding:0 2px;overflow:hidden;white-space:nowrap;text-overflow:ellipsis}
.thin .segment{flex-direction:row;align-items:center}
.thin .segment span+span{flex:none}
@container (width<2.9rem){.segment span{display:none}}
@container (width<7rem){.thin .segment span+span{display:none}}
.estimate{opacity:.72}
.segment:hover{anchor-name:--pointed;outline:2px solid var(--text);outline-offset:-2px}
.tip{display:none;position:absolute;z-index:3;top:100%;left:0;width:max-content;max-width:min(30rem,90vw);
  padding:.45rem .7rem;border:1px solid var(--muted);border-radius:6px;background:var(--page);font-size:.87rem;
  box-shadow:0 4px 14px #0004;pointer-events:none}
.tip p{margin:.1rem 0;font-size:inherit;white-space:pre-line}
.tip code{display:block;margin-top:.3rem;padding:.15rem .4rem;background:var(--panel)}
.segment:hover+.tip{display:block}
/* Without anchors, the tip stays under the lanes. */
@supports (position-area:bottom){.tip{position:fixed;top:auto;left:auto;margin:4px;position-anchor:--pointed;
  position-area:bottom;position-try-fallbacks:flip-block}}

@media (max-width:40rem){h1{font-size:1.35rem}.finding>.sides{margin-left:0}.card{padding:.6rem .7rem}}
@media print{:root{font-size:12.5px;color-scheme:light}body{max-width:none;padding:0;font-size:.95rem}
  nav,.zooms,.screen{display:none}.plot{width:100%;min-width:0}
  .listing .text,.diff div{white-space:pre-wrap}h2,h3,summary{break-after:avoid}.round,.finding,.trial,tr{break-inside:avoid}
  details::details-content{content-visibility:visible}}
)css";

} // namespace gapline
