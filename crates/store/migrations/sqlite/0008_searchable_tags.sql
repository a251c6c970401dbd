UPDATE listings SET search = search || CHAR(10) || tagged.folded
FROM (SELECT link_id, GROUP_CONCAT(folded_tag, CHAR(10)) AS folded FROM link_tags GROUP BY link_id) AS tagged
WHERE tagged.link_id = listings.link_id;
