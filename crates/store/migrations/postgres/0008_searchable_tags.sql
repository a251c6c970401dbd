UPDATE listings SET search = search || CHR(10) || tagged.folded
FROM (SELECT link_id, STRING_AGG(folded_tag, CHR(10)) AS folded FROM link_tags GROUP BY link_id) AS tagged
WHERE tagged.link_id = listings.link_id;
