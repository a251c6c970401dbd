<!-- A throwaway ClickHouse on loopback, without a password. Copy it to a new folder as config.xml, and give the port and the path as arguments. -->
<yandex>
    <logger><console>1</console><level>warning</level></logger>
    <listen_host>127.0.0.1</listen_host>
    <mark_cache_size>5368709120</mark_cache_size>
    <users_config>config.xml</users_config>
    <profiles><default/></profiles>
    <quotas><default/></quotas>
    <users>
        <default><password/><networks><ip>127.0.0.1</ip></networks><profile>default</profile><quota>default</quota></default>
    </users>
</yandex>
