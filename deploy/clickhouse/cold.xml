<!-- For config.d of a ClickHouse server: where records go after CISTERN_COLD_AFTER_DAYS. -->
<clickhouse>
  <storage_configuration>
    <disks>
      <cistern_cold>
        <type>s3</type>
        <!-- The store's cold/ prefix, such as http://seaweedfs:8333/cistern/lake/cold/ -->
        <endpoint from_env="COLD_URL"/>
        <region from_env="AWS_REGION"/>
        <access_key_id from_env="AWS_ACCESS_KEY_ID"/>
        <secret_access_key from_env="AWS_SECRET_ACCESS_KEY"/>
        <skip_access_check>true</skip_access_check>
      </cistern_cold>
    </disks>
    <policies>
      <cistern_cold>
        <volumes>
          <default>
            <disk>default</disk>
          </default>
          <cold>
            <disk>cistern_cold</disk>
            <perform_ttl_move_on_insert>false</perform_ttl_move_on_insert>
          </cold>
        </volumes>
        <move_factor>0</move_factor>
      </cistern_cold>
    </policies>
  </storage_configuration>
</clickhouse>
