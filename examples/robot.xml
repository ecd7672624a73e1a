<mujoco model="arm">
  <option timestep="0.005"/>
  <worldbody>
    <body name="arm" pos="0 0 1.5">
      <joint name="shoulder" axis="0 1 0" damping="0.2"/>
      <geom name="upper" type="capsule" fromto="0 0 0 0 0 -0.5" size="0.04" mass="1"/>
      <body name="forearm" pos="0 0 -0.5">
        <joint name="elbow" axis="0 1 0" damping="0.2"/>
        <geom name="lower" type="capsule" fromto="0 0 0 0 0 -0.4" size="0.03" mass="0.6"/>
      </body>
    </body>
  </worldbody>
  <actuator>
    <motor name="shoulder" joint="shoulder" gear="4" ctrlrange="-1 1"/>
  </actuator>
</mujoco>
