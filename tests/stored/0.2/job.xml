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
    <box frame="0" outside="0" xtl="0.0000" ytl="0.0000" xbr="181.7654" ybr="201.3899" occluded="0" keyframe="1" z_order="0" />
    <box frame="1" outside="0" xtl="0.0000" ytl="61.7442" xbr="166.8806" ybr="259.9982" occluded="0" keyframe="1" z_order="0" />
    <box frame="2" outside="0" xtl="0.0000" ytl="56.5823" xbr="167.5163" ybr="259.0317" occluded="0" keyframe="1" z_order="0" />
    <box frame="3" outside="0" xtl="0.0000" ytl="91.0460" xbr="154.2891" ybr="244.9988" occluded="0" keyframe="1" z_order="0" />
  </track>
</annotations>