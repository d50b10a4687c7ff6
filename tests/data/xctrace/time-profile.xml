<?xml version="1.0"?>
<trace-query-result>
<node xpath='//trace-toc[1]/run[1]/data[1]/table[4]'><schema name="time-profile"><col><mnemonic>weight</mnemonic><name>Weight</name><engineering-type>weight</engineering-type></col><col><mnemonic>stack</mnemonic><name>Backtrace</name><engineering-type>backtrace</engineering-type></col></schema>
<row><sample-time id="1" fmt="00:00.001.000">1000000</sample-time><weight id="2" fmt="1.00 ms">1000000</weight><backtrace id="3"><frame id="4" name="Shelf&lt;Book&gt;::sort()" addr="0x100003f20"><binary id="5" name="shop" UUID="0A0B0C0D-0000-4000-8000-000000000001" arch="arm64" load-addr="0x100000000" path="/opt/shop/bin/shop"/><source line="42"><path id="6">src/shelf.cpp</path></source></frame><frame id="7" name="main" addr="0x100003a00"><binary ref="5"/></frame></backtrace></row>
<row><sample-time id="8" fmt="00:00.002.000">2000000</sample-time><weight ref="2"/><backtrace ref="3"/></row>
<row><sample-time id="9" fmt="00:00.003.000">3000000</sample-time><weight id="10" fmt="500.00 µs">500000</weight><backtrace id="11"><frame id="12" addr="0x18000beef"/><frame ref="7"/></backtrace></row>
<row><sample-time id="13" fmt="00:00.004.000">4000000</sample-time><weight ref="2"/><sentinel/></row>
<row><sample-time id="14" fmt="00:00.005.000">5000000</sample-time><weight ref="10"/><backtrace ref="3"/></row>
</node></trace-query-result>
