<?xml version="1.0"?>
<!-- A seven-joint arm of 20 kg. The shoulder is 0.32 m above the floor, and the tool reaches 0.98 m from it. -->
<robot name="arm">
  <link name="base">
    <inertial>
      <origin xyz="0 0 0.06"/>
      <mass value="4.5"/>
      <inertia ixx="0.0181" ixy="0" ixz="0" iyy="0.017" iyz="0" izz="0.0182"/>
    </inertial>
    <collision>
      <geometry><mesh filename="arm/base.obj"/></geometry>
    </collision>
  </link>
  <joint name="shoulder_yaw" type="revolute">
    <parent link="base"/>
    <child link="shoulder"/>
    <origin xyz="0 0 0.15"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.96" upper="2.96" effort="120" velocity="2.2"/>
    <dynamics damping="0.8" friction="1.5"/>
  </joint>
  <link name="shoulder">
    <inertial>
      <origin xyz="0 0 0.12"/>
      <mass value="4.0"/>
      <inertia ixx="0.0248" ixy="0" ixz="0" iyy="0.0234" iyz="0" izz="0.0098"/>
    </inertial>
    <collision>
      <geometry><mesh filename="arm/shoulder.obj"/></geometry>
    </collision>
  </link>
  <joint name="shoulder_pitch" type="revolute">
    <parent link="shoulder"/>
    <child link="upper_arm"/>
    <origin xyz="0 0 0.17"/>
    <axis xyz="0 1 0"/>
    <limit lower="-2.09" upper="2.09" effort="120" velocity="2.2"/>
    <dynamics damping="0.8" friction="1.5"/>
  </joint>
  <link name="upper_arm">
    <inertial>
      <origin xyz="0 0 0.11"/>
      <mass value="3.2"/>
      <inertia ixx="0.0161" ixy="0" ixz="0" iyy="0.0151" iyz="0" izz="0.00538"/>
    </inertial>
    <collision>
      <geometry><mesh filename="arm/upper_arm.obj"/></geometry>
    </collision>
  </link>
  <joint name="upper_arm_roll" type="revolute">
    <parent link="upper_arm"/>
    <child link="elbow"/>
    <origin xyz="0 0 0.22"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.96" upper="2.96" effort="70" velocity="2.4"/>
    <dynamics damping="0.5" friction="1.0"/>
  </joint>
  <link name="elbow">
    <inertial>
      <origin xyz="0 0 0.12"/>
      <mass value="2.8"/>
      <inertia ixx="0.0172" ixy="0" ixz="0" iyy="0.0162" iyz="0" izz="0.00424"/>
    </inertial>
    <collision>
      <geometry><mesh filename="arm/elbow.obj"/></geometry>
    </collision>
  </link>
  <joint name="elbow_pitch" type="revolute">
    <parent link="elbow"/>
    <child link="forearm"/>
    <origin xyz="0 0 0.2"/>
    <axis xyz="0 1 0"/>
    <limit lower="-2.3" upper="2.3" effort="70" velocity="2.4"/>
    <dynamics damping="0.5" friction="1.0"/>
  </joint>
  <link name="forearm">
    <inertial>
      <origin xyz="0 0 0.1"/>
      <mass value="2.1"/>
      <inertia ixx="0.00846" ixy="0" ixz="0" iyy="0.00796" iyz="0" izz="0.00242"/>
    </inertial>
    <collision>
      <geometry><mesh filename="arm/forearm.obj"/></geometry>
    </collision>
  </link>
  <joint name="forearm_roll" type="revolute">
    <parent link="forearm"/>
    <child link="wrist"/>
    <origin xyz="0 0 0.2"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.96" upper="2.96" effort="25" velocity="3.0"/>
    <dynamics damping="0.2" friction="0.4"/>
  </joint>
  <link name="wrist">
    <inertial>
      <origin xyz="0 0 0.1"/>
      <mass value="1.7"/>
      <inertia ixx="0.00791" ixy="0" ixz="0" iyy="0.00745" iyz="0" izz="0.00165"/>
    </inertial>
    <collision>
      <geometry><mesh filename="arm/wrist.obj"/></geometry>
    </collision>
  </link>
  <joint name="wrist_pitch" type="revolute">
    <parent link="wrist"/>
    <child link="knuckle"/>
    <origin xyz="0 0 0.18"/>
    <axis xyz="0 1 0"/>
    <limit lower="-2.0" upper="2.0" effort="25" velocity="3.0"/>
    <dynamics damping="0.2" friction="0.4"/>
  </joint>
  <link name="knuckle">
    <inertial>
      <origin xyz="0 0 0.04"/>
      <mass value="1.0"/>
      <inertia ixx="0.00127" ixy="0" ixz="0" iyy="0.0012" iyz="0" izz="0.0008"/>
    </inertial>
    <collision>
      <origin xyz="0 0 0.06"/>
      <geometry><cylinder radius="0.036" length="0.08"/></geometry>
    </collision>
  </link>
  <joint name="wrist_roll" type="revolute">
    <parent link="knuckle"/>
    <child link="hand"/>
    <origin xyz="0 0 0.1"/>
    <axis xyz="0 0 1"/>
    <limit lower="-3.05" upper="3.05" effort="12" velocity="3.5"/>
    <dynamics damping="0.05" friction="0.15"/>
  </joint>
  <link name="hand">
    <inertial>
      <origin xyz="0 0 0.035"/>
      <mass value="0.7"/>
      <inertia ixx="0.00075" ixy="0" ixz="0" iyy="0.000706" iyz="0" izz="0.000709"/>
    </inertial>
    <collision>
      <origin xyz="0 0 0.04"/>
      <geometry><box size="0.05 0.1 0.07"/></geometry>
    </collision>
  </link>
  <!-- The middle of the hand's grip, just past its face. Its z axis points away from the arm. -->
  <joint name="tool_mount" type="fixed">
    <parent link="hand"/>
    <child link="tool"/>
    <origin xyz="0 0 0.08"/>
  </joint>
  <link name="tool"/>
</robot>
