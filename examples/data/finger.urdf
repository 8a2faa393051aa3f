<?xml version="1.0"?>
<!-- A finger of three bones, as solids of 1100 kg/m^3. It points along x and curls down, about y, towards a button. -->
<robot name="finger">
  <link name="bench">
    <collision name="button">
      <origin xyz="0.066 0 -0.058"/>
      <geometry><box size="0.02 0.02 0.006"/></geometry>
    </collision>
  </link>
  <joint name="knuckle" type="revolute">
    <parent link="bench"/>
    <child link="first bone"/>
    <origin xyz="0 0 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-0.6" upper="1.5" effort="1" velocity="50"/>
    <dynamics damping="0.02" friction="0.002"/>
  </joint>
  <link name="first bone">
    <inertial>
      <origin xyz="0.0225 0 0"/>
      <mass value="0.006594"/>
      <inertia ixx="1.151e-07" ixy="0" ixz="0" iyy="1.614e-06" iyz="0" izz="1.614e-06"/>
    </inertial>
    <collision>
      <origin xyz="0.0225 0 0" rpy="0 1.5707963267948966 0"/>
      <geometry><capsule radius="0.006" length="0.045"/></geometry>
    </collision>
  </link>
  <joint name="middle joint" type="revolute">
    <parent link="first bone"/>
    <child link="second bone"/>
    <origin xyz="0.045 0 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-0.1" upper="1.5" effort="1" velocity="50"/>
    <dynamics damping="0.02" friction="0.002"/>
  </joint>
  <link name="second bone">
    <inertial>
      <origin xyz="0.016 0 0"/>
      <mass value="0.004976"/>
      <inertia ixx="8.599e-08" ixy="0" ixz="0" iyy="7.163e-07" iyz="0" izz="7.163e-07"/>
    </inertial>
    <collision>
      <origin xyz="0.016 0 0" rpy="0 1.5707963267948966 0"/>
      <geometry><capsule radius="0.006" length="0.032"/></geometry>
    </collision>
  </link>
  <joint name="end joint" type="revolute">
    <parent link="second bone"/>
    <child link="third bone"/>
    <origin xyz="0.032 0 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-0.1" upper="1.5" effort="1" velocity="50"/>
    <dynamics damping="0.02" friction="0.002"/>
  </joint>
  <link name="third bone">
    <inertial>
      <origin xyz="0.013 0 0"/>
      <mass value="0.00423"/>
      <inertia ixx="7.255e-08" ixy="0" ixz="0" iyy="4.521e-07" iyz="0" izz="4.521e-07"/>
    </inertial>
    <collision>
      <origin xyz="0.013 0 0" rpy="0 1.5707963267948966 0"/>
      <geometry><capsule radius="0.006" length="0.026"/></geometry>
    </collision>
  </link>
  <joint name="tip" type="fixed">
    <parent link="third bone"/>
    <child link="tip"/>
    <origin xyz="0.026 0 0"/>
  </joint>
  <link name="tip"/>
</robot>
