<?xml version='1.0' encoding='utf-8'?>
<annotations>
  <version>1.1</version>
  <meta>
    <task>
      <name>found</name>
      <size>4</size>
      <mode>interpolation</mode>
      <start_frame>0</start_frame>
      <stop_frame>3</stop_frame>
      <labels>
        <label>
          <name>shape</name>
          <type>rectangle</type>
          <attributes />
        </label>
        <label>
          <name>empty</name>
          <type>rectangle</type>
          <attributes />
        </label>
      </labels>
      <original_size>
        <width>624</width>
        <height>416</height>
      </original_size>
    </task>
  </meta>
  <track id="0" label="shape">
    <box frame="0" outside="0" xtl="0.0000" ytl="66.0958" xbr="133.7160" ybr="199.3468" occluded="0" keyframe="1" z_order="0" />
    <box frame="1" outside="0" xtl="22.5222" ytl="88.3033" xbr="164.6889" ybr="223.3433" occluded="0" keyframe="1" z_order="0" />
    <box frame="2" outside="0" xtl="16.3392" ytl="89.1630" xbr="153.9731" ybr="219.6934" occluded="0" keyframe="1" z_order="0" />
    <box frame="3" outside="0" xtl="38.9486" ytl="93.0718" xbr="164.9620" ybr="217.6111" occluded="0" keyframe="1" z_order="0" />
  </track>
</annotations>